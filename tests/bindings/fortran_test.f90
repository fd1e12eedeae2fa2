! fortran_test DEVICE, or "stop" for a failure without `stat`.

module own_functions
  use, intrinsic :: iso_c_binding
  implicit none
contains

  ! The matrix (2 -1 0; -1 2 -1; 0 -1 2), times the number at `context`.
  integer(c_int) function multiply(x, y, stream, context) bind(c)
    real(c_double), intent(in) :: x(3)
    real(c_double), intent(out) :: y(3)
    type(c_ptr), value :: stream, context
    real(c_double), pointer :: factor
    call c_f_pointer(context, factor)
    y = factor*(2*x - eoshift(x, 1) - eoshift(x, -1))
    multiply = merge(1, 0, c_associated(stream))
  end function

  integer(c_int) function cancel(iterations, residual, context) bind(c)
    integer(c_int64_t), value :: iterations
    real(c_double), value :: residual
    type(c_ptr), value :: context
    cancel = merge(1, 0, iterations > 0 .and. residual > 0 .and. .not. c_associated(context))
  end function
end module

program fortran_test
  use, intrinsic :: iso_c_binding
  use cusk
  use own_functions
  implicit none

  ! The matrix (2 -1 0; -1 2 -1; 0 -1 2), with its diagonal first.
  integer, parameter :: ia(4) = [1, 3, 6, 8], ja(7) = [1, 2, 2, 1, 3, 3, 2]
  integer, parameter :: ra(7) = [1, 1, 2, 2, 2, 3, 3]
  real(c_double), parameter :: a(7) = [2, -1, 2, -1, -1, 2, -1], b(3) = [0, 0, 4]
  real(c_double), parameter :: solution(3) = [1, 2, 3]
  type(cusk_matrix) :: matrix
  type(cusk_solver) :: solver
  character(16) :: argument
  integer :: stat

  call get_command_argument(1, argument)
  if (argument == "stop") call fail_unasked()
  call cusk_set_device(argument)
  call every_type()
  call sections_and_reports()
  call associate_names()
  call pointers()
  call spaces()
  call hints()
  call saddle_point()
  call functions()
  call files()
  call errors()
  print '(2a)', "PASSED with cusk ", cusk_version()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print '(4a)', "FAILED: ", what, "; the last error is: ", cusk_last_error()
    error stop 2
  end subroutine

  subroutine expect_error(status, cause)
    integer, intent(in) :: status
    character(*), intent(in) :: cause
    call expect(index(cusk_last_error(), cause) > 0 .and. stat == status, cause)
  end subroutine

  subroutine start()
    call cusk_matrix_create_csr(matrix, 3, 3, ia, ja, a)
    call cusk_solver_create(solver, matrix)
  end subroutine

  subroutine finish()
    call cusk_solver_destroy(solver)
    call cusk_matrix_destroy(matrix)
  end subroutine

  subroutine every_type()
    real(c_float) :: single(3)
    complex(c_float_complex) :: narrow(3)
    complex(c_double_complex) :: wide(3), values(7)
    integer(c_int64_t) :: indptr(4), indices(7)
    type(cusk_matrix_info) :: info

    single = 0
    call cusk_matrix_create_coo(matrix, 3, 3, ra - 1, ja - 1, real(a, c_float), base=0)
    call cusk_solver_create(solver, matrix)
    call cusk_solver_solve(solver, real(b, c_float), single)
    call expect(all(abs(single - solution) < 1e-5), "float32")
    call finish()

    call cusk_matrix_create_csr(matrix, 3, 3, ia, ja, cmplx(0, a, c_float))
    call cusk_matrix_multiply(matrix, cmplx(solution, 0, c_float), narrow)
    call expect(all(abs(narrow - cmplx(0, b, c_float)) < 1e-5), "complex64")
    call cusk_matrix_destroy(matrix)

    wide = 0
    call cusk_matrix_create_csr(matrix, 3_c_int64_t, 3_c_int64_t, int(ia, c_int64_t), &
                                int(ja, c_int64_t), cmplx(a, a, c_double))
    call cusk_solver_create(solver, matrix)
    call cusk_solver_solve(solver, cmplx(b, b, c_double), wide)
    call expect(all(abs(wide - solution) < 1e-12), "complex128")
    call cusk_matrix_get_info(matrix, info)
    call expect(info%rows == 3 .and. info%nnz == 7 .and. info%type == CUSK_COMPLEX128 .and. &
                info%index_type == CUSK_INT64 .and. (info%gpu < 0 .eqv. argument == "cpu"), "info")
    call cusk_matrix_get_csr(matrix, indptr, indices, values)
    call expect(all(indptr == ia) .and. all(indices == [1, 2, 1, 2, 3, 2, 3]) .and. &
                abs(values(3) - (-1, -1)) < 1e-15, "the sorted arrays")
    call finish()
  end subroutine

  subroutine sections_and_reports()
    real(c_double) :: table(2, 3), cube(1, 3, 1)
    character(20) :: padded
    type(cusk_report) :: report

    call start()
    padded = "cg"
    call cusk_solver_set_option(solver, "method", padded)
    call cusk_solver_set_option(solver, "rtol", 1e-12)
    call cusk_solver_set_option(solver, "maxiter", 50)
    call cusk_solver_set_option(solver, "double_precision", .true.)
    table = 0
    table(1, :) = b
    call cusk_solver_solve(solver, table(1, :), table(2, :))
    call expect(all(abs(table(2, :) - solution) < 1e-12), "a strided section")
    call cusk_solver_get_report(solver, report)
    call expect(report%converged .and. report%iterations == 3 .and. report%status == "converged" &
                .and. report%method == "cg" .and. report%preconditioner == "jacobi" .and. &
                len(report%reason) == 0 .and. size(report%history) == 4 .and. &
                abs(report%condition_estimate - (3 + sqrt(8.0))) < 1e-3, "the report")

    cube = 0
    call cusk_matrix_set_values(matrix, 2*a)
    call cusk_solver_solve(solver, reshape(b, shape(cube)), cube)
    call expect(all(abs(2*cube(1, :, 1) - solution) < 1e-12), "new values")
    call finish()
  end subroutine

  subroutine associate_names()
    type :: cell
      real(c_double) :: other = 50, value = 50
    end type
    type(cell) :: cells(3)
    real(c_double) :: halo(0:2, 0:4), given(2, 3), values(2, 7)

    call start()
    halo = 50
    given = 50
    given(1, :) = b
    values = 50
    values(1, :) = 2*a
    associate (inner => halo(1:1, 1:3), right => given(1:1, :), new => values(1, :))
      call cusk_matrix_set_values(matrix, new)
      call cusk_solver_solve(solver, right, inner)
    end associate
    call expect(all(abs(2*halo(1, 1:3) - solution) < 1e-12) .and. count(halo > 49) == 12, "a halo")
    associate (field => cells%value)
      call cusk_solver_solve(solver, b, field)
    end associate
    call expect(all(abs(2*cells%value - solution) < 1e-12 .and. cells%other > 49), "a component")
    call finish()
  end subroutine

  subroutine pointers()
    real(c_double), target :: given(3), x(3)
    call start()
    given = b
    x = 0
    call cusk_set_stream(c_null_ptr)
    call cusk_solver_solve(solver, cusk_host_array(c_loc(given), 3, CUSK_FLOAT64), &
                           cusk_host_array(c_loc(x), 3, CUSK_FLOAT64))
    call expect(all(abs(x - solution) < 1e-12), "pointers")
    call cusk_solver_solve(solver, cusk_device_array(c_loc(given), 3, CUSK_FLOAT64), &
                           cusk_host_array(c_loc(x), 3, CUSK_FLOAT64), stat)
    call expect_error(CUSK_ERROR_DEVICE, "b is given as a device array")
    call finish()
  end subroutine

  subroutine spaces()
    real(c_double) :: x(3), constant(3, 1), node(3, 1)
    call start()
    constant = 1
    x = 5
    call cusk_matrix_set_values(matrix, real([1, -1, 2, -1, -1, 1, -1], c_double))
    call cusk_solver_set_null_space(solver, constant)
    call cusk_solver_solve(solver, real([-1, 0, 1], c_double), x)
    call expect(all(abs(x - [-1, 0, 1]) < 1e-8), "a null space")
    call cusk_solver_set_null_space(solver, transpose(constant), stat)
    call expect_error(CUSK_ERROR_SHAPE, "3 vectors of length 3")
    node = 0
    call cusk_solver_set_coordinates(solver, node)
    call cusk_solver_set_coordinates(solver, transpose(node), stat)
    call expect_error(CUSK_ERROR_VALUE, "dimensions must be 2 or 3, not 1")
    call finish()
  end subroutine

  subroutine hints()
    real(c_double) :: x(3), points(2, 3)
    type(cusk_report) :: outcome
    call start()
    x = 0
    points = 0
    call cusk_solver_set_option(solver, "precond", "field-split")
    call cusk_solver_set_option(solver, "field.2.precond", "sgs")
    call cusk_solver_set_hint(solver, "fields", [1, 2, 1])
    call cusk_solver_set_hint(solver, "nodes", int([1, 2, 3], c_int64_t))
    call cusk_solver_set_hint(solver, "coordinates", points)
    call cusk_solver_set_hint(solver, "mass", matrix)
    call cusk_solver_solve(solver, real([1, 1, 1], c_double), x)
    call cusk_solver_get_report(solver, outcome)
    call expect(index(outcome%summary, "field.2: sgs") > 0, "a field's option")
    call expect(index(outcome%summary, "used coordinates, mass, nodes.") > 0, "unused hints")
    call cusk_solver_set_hint(solver, "nodes", [1, 2, 3], base=0)
    call cusk_solver_set_up(solver, stat)
    call expect_error(CUSK_ERROR_SHAPE, "element 2 of the hint nodes")
    call finish()
  end subroutine

  ! Two springs, whose ends must add up to 3.
  subroutine saddle_point()
    real(c_double) :: x(3)
    type(cusk_report) :: outcome
    x = 0
    call cusk_matrix_create_csr(matrix, 3, 3, [1, 3, 5, 7], [1, 3, 2, 3, 1, 2], &
                                real([2, 1, 4, 1, 1, 1], c_double))
    call cusk_solver_create(solver, matrix)
    call cusk_solver_set_option(solver, "precond", "schur")
    call cusk_solver_set_option(solver, "schur", "product")
    call cusk_solver_set_hint(solver, "fields", [1, 1, 2])
    call cusk_solver_solve(solver, real([0, 0, 3], c_double), x)
    call cusk_solver_get_report(solver, outcome)
    call expect(all(abs(x - [2, 1, -4]) < 1e-7), "a saddle point")
    call expect(index(outcome%summary, "schur: product") > 0, "the Schur complement's form")
    call finish()
  end subroutine

  subroutine functions()
    real(c_double), target :: factor
    real(c_double) :: x(3)
    type(cusk_matrix) :: inverse
    type(cusk_report) :: report
    factor = 4
    x = 0
    call cusk_matrix_create_function(matrix, 3, 3, CUSK_FLOAT64, c_funloc(multiply), &
                                     context=c_loc(factor))
    call cusk_solver_create(solver, matrix)
    call cusk_solver_set_callback(solver, c_funloc(cancel))
    call cusk_solver_solve(solver, b, x, stat)
    call cusk_solver_get_report(solver, report)
    call expect(stat == CUSK_NOT_CONVERGED .and. report%status == "cancelled", "a callback")

    call cusk_solver_set_callback(solver)
    call cusk_matrix_create_csr(inverse, 3, 3, [1, 4, 7, 10], [1, 2, 3, 1, 2, 3, 1, 2, 3], &
                                real([3, 2, 1, 2, 4, 2, 1, 2, 3], c_double))
    call cusk_solver_set_preconditioner(solver, inverse)
    call cusk_solver_set_option(solver, "method", "cg")
    x = 0
    call cusk_solver_solve(solver, b, x)
    call cusk_solver_get_report(solver, report)
    call expect(all(abs(4*x - solution) < 1e-12) .and. report%iterations == 1, "a function")
    call cusk_matrix_destroy(inverse)
    call finish()
  end subroutine

  subroutine files()
    character(*), parameter :: path = "fortran_test.h5   "
    real(c_double) :: x(3), product(3)
    integer(c_int64_t) :: length
    integer :: unit
    call start()
    call cusk_matrix_write(matrix, path, "A")
    call cusk_vector_write(solution, path, "x")
    call finish()
    call cusk_matrix_read(matrix, path, "A")
    call cusk_vector_read_size(length, path, "x")
    call cusk_vector_read(x, path, "x")
    call cusk_matrix_multiply(matrix, x, product)
    call expect(length == 3 .and. all(abs(product - b) < 1e-15), "files")
    call cusk_matrix_destroy(matrix)
    open (newunit=unit, file=path)
    close (unit, status="delete")
    call cusk_matrix_read(matrix, path, stat=stat)
    call expect_error(CUSK_ERROR_FILE, "fortran_test.h5")
  end subroutine

  subroutine errors()
    real(c_double) :: x(3)
    type(cusk_solver) :: never_made
    type(cusk_report) :: report
    x = 0
    call cusk_matrix_create_csr(matrix, 3, 3, ia, ja - 1, a, stat=stat)
    call expect_error(CUSK_ERROR_INDEX, "indices(1) = 0")
    call cusk_solver_get_report(never_made, report, stat)
    call expect_error(CUSK_ERROR_HANDLE, "the solver is null")
    call start()
    call cusk_solver_solve(solver, b(:2), x, stat)
    call expect_error(CUSK_ERROR_SHAPE, "b has 2 elements")
    call cusk_solver_set_option(solver, "maxiter", 1)
    call cusk_solver_solve(solver, b, x, stat)
    call expect_error(CUSK_NOT_CONVERGED, "did not converge")
    call finish()
    call cusk_solver_set_up(solver, stat)
    call expect_error(CUSK_ERROR_HANDLE, "has been destroyed")
  end subroutine

  subroutine fail_unasked()
    real(c_double) :: x(3)
    x = 0
    call start()
    call cusk_solver_set_option(solver, "maxiter", 1)
    call cusk_solver_solve(solver, b, x)
    stop
  end subroutine
end program
