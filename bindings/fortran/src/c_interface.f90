! <cusk/c.h>, as Fortran sees it.
module cusk_c_interface
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: CUSK_SUCCESS = 0, CUSK_NOT_CONVERGED, CUSK_ERROR_HANDLE, CUSK_ERROR_VALUE
    enumerator :: CUSK_ERROR_SHAPE, CUSK_ERROR_INDEX, CUSK_ERROR_OVERFLOW, CUSK_ERROR_DEVICE
    enumerator :: CUSK_ERROR_OUT_OF_MEMORY, CUSK_ERROR_FILE, CUSK_ERROR_FORMAT, CUSK_ERROR_LINALG
    enumerator :: CUSK_ERROR_OTHER
    enumerator :: CUSK_INT32 = 101, CUSK_INT64, CUSK_FLOAT32, CUSK_FLOAT64
    enumerator :: CUSK_COMPLEX64, CUSK_COMPLEX128
    enumerator :: CUSK_MEMORY_HOST = 201, CUSK_MEMORY_DEVICE
  end enum

  type, bind(c) :: cusk_array
    type(c_ptr) :: data
    integer(c_int64_t) :: size
    integer(c_int) :: type, memory
  end type

  type, bind(c) :: cusk_matrix_info
    integer(c_int64_t) :: rows = 0, columns = 0, nnz = 0
    integer(c_int) :: type = 0, index_type = 0, gpu = -1, shares_values = 0
    integer(c_int64_t) :: first_row = 0, all_rows = 0
  end type

  type, bind(c) :: c_report
    integer(c_int) :: converged
    integer(c_int64_t) :: iterations
    real(c_double) :: relative_residual, setup_ms, solve_ms
    type(c_ptr) :: status, method, preconditioner, reason, summary, history
    integer(c_int64_t) :: history_size
    real(c_double) :: condition_estimate, normal_residual, error_estimate
    integer(c_int) :: limited_by_precision
  end type

  interface
    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function

    type(c_ptr) function c_last_error() bind(c, name="cusk_last_error")
      import
    end function

    type(c_ptr) function c_version() bind(c, name="cusk_version")
      import
    end function

    integer(c_int) function c_set_device(name) bind(c, name="cusk_set_device")
      import
      type(c_ptr), value :: name
    end function

    integer(c_int) function c_set_stream(stream) bind(c, name="cusk_set_stream")
      import
      type(c_ptr), value :: stream
    end function

    integer(c_int) function c_matrix_create_csr( &
        matrix, rows, columns, indptr, indices, values, base) &
        bind(c, name="cusk_matrix_create_csr")
      import
      type(c_ptr), intent(out) :: matrix
      integer(c_int64_t), value :: rows, columns
      type(cusk_array), value :: indptr, indices, values
      integer(c_int), value :: base
    end function

    integer(c_int) function c_matrix_create_coo( &
        matrix, rows, columns, row_indices, column_indices, values, base) &
        bind(c, name="cusk_matrix_create_coo")
      import
      type(c_ptr), intent(out) :: matrix
      integer(c_int64_t), value :: rows, columns
      type(cusk_array), value :: row_indices, column_indices, values
      integer(c_int), value :: base
    end function

    integer(c_int) function c_matrix_create_function( &
        matrix, rows, columns, scalar_type, memory, multiply, multiply_adjoint, context) &
        bind(c, name="cusk_matrix_create_function")
      import
      type(c_ptr), intent(out) :: matrix
      integer(c_int64_t), value :: rows, columns
      integer(c_int), value :: scalar_type, memory
      type(c_funptr), value :: multiply, multiply_adjoint
      type(c_ptr), value :: context
    end function

    integer(c_int) function c_matrix_set_values(matrix, values) &
        bind(c, name="cusk_matrix_set_values")
      import
      type(c_ptr), value :: matrix
      type(cusk_array), value :: values
    end function

    integer(c_int) function c_matrix_get_info(matrix, info) bind(c, name="cusk_matrix_get_info")
      import
      type(c_ptr), value :: matrix
      type(c_ptr), intent(out) :: info
    end function

    integer(c_int) function c_matrix_get_csr(matrix, indptr, indices, values, base) &
        bind(c, name="cusk_matrix_get_csr")
      import
      type(c_ptr), value :: matrix
      type(cusk_array), value :: indptr, indices, values
      integer(c_int), value :: base
    end function

    integer(c_int) function c_matrix_multiply(matrix, x, y) bind(c, name="cusk_matrix_multiply")
      import
      type(c_ptr), value :: matrix
      type(cusk_array), value :: x, y
    end function

    integer(c_int) function c_matrix_destroy(matrix) bind(c, name="cusk_matrix_destroy")
      import
      type(c_ptr), value :: matrix
    end function

    integer(c_int) function c_solver_create(solver, matrix) bind(c, name="cusk_solver_create")
      import
      type(c_ptr), intent(out) :: solver
      type(c_ptr), value :: matrix
    end function

    integer(c_int) function c_solver_set_option(solver, name, text) &
        bind(c, name="cusk_solver_set_option")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*), text(*)
    end function

    integer(c_int) function c_solver_set_number(solver, name, number) &
        bind(c, name="cusk_solver_set_number")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: number
    end function

    integer(c_int) function c_solver_set_null_space(solver, vectors, count) &
        bind(c, name="cusk_solver_set_null_space")
      import
      type(c_ptr), value :: solver
      type(cusk_array), value :: vectors
      integer(c_int), value :: count
    end function

    integer(c_int) function c_solver_set_near_null_space(solver, vectors, count) &
        bind(c, name="cusk_solver_set_near_null_space")
      import
      type(c_ptr), value :: solver
      type(cusk_array), value :: vectors
      integer(c_int), value :: count
    end function

    integer(c_int) function c_solver_set_coordinates(solver, coordinates, dimensions) &
        bind(c, name="cusk_solver_set_coordinates")
      import
      type(c_ptr), value :: solver
      type(cusk_array), value :: coordinates
      integer(c_int), value :: dimensions
    end function

    integer(c_int) function c_solver_set_hint(solver, name, values, columns, base) &
        bind(c, name="cusk_solver_set_hint")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*)
      type(cusk_array), value :: values
      integer(c_int), value :: columns, base
    end function

    integer(c_int) function c_solver_set_matrix_hint(solver, name, matrix) &
        bind(c, name="cusk_solver_set_matrix_hint")
      import
      type(c_ptr), value :: solver, matrix
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_solver_set_matrix(solver, matrix) &
        bind(c, name="cusk_solver_set_matrix")
      import
      type(c_ptr), value :: solver, matrix
    end function

    integer(c_int) function c_solver_set_preconditioner(solver, inverse) &
        bind(c, name="cusk_solver_set_preconditioner")
      import
      type(c_ptr), value :: solver, inverse
    end function

    integer(c_int) function c_solver_set_callback(solver, callback, context) &
        bind(c, name="cusk_solver_set_callback")
      import
      type(c_ptr), value :: solver, context
      type(c_funptr), value :: callback
    end function

    integer(c_int) function c_solver_keep_preconditioner(solver, keep) &
        bind(c, name="cusk_solver_keep_preconditioner")
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: keep
    end function

    integer(c_int) function c_solver_set_up(solver) bind(c, name="cusk_solver_set_up")
      import
      type(c_ptr), value :: solver
    end function

    integer(c_int) function c_solver_solve(solver, b, x) bind(c, name="cusk_solver_solve")
      import
      type(c_ptr), value :: solver
      type(cusk_array), value :: b, x
    end function

    integer(c_int) function c_solver_get_report(solver, report) &
        bind(c, name="cusk_solver_get_report")
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(out) :: report
    end function

    integer(c_int) function c_solver_destroy(solver) bind(c, name="cusk_solver_destroy")
      import
      type(c_ptr), value :: solver
    end function

    integer(c_int) function c_matrix_read(matrix, path, name, scalar_type) &
        bind(c, name="cusk_matrix_read")
      import
      type(c_ptr), intent(out) :: matrix
      character(kind=c_char), intent(in) :: path(*), name(*)
      integer(c_int), value :: scalar_type
    end function

    integer(c_int) function c_matrix_write(matrix, path, name) bind(c, name="cusk_matrix_write")
      import
      type(c_ptr), value :: matrix
      character(kind=c_char), intent(in) :: path(*), name(*)
    end function

    integer(c_int) function c_vector_read_size(length, path, name) &
        bind(c, name="cusk_vector_read_size")
      import
      integer(c_int64_t), intent(out) :: length
      character(kind=c_char), intent(in) :: path(*), name(*)
    end function

    integer(c_int) function c_vector_read(vector, path, name) bind(c, name="cusk_vector_read")
      import
      type(cusk_array), value :: vector
      character(kind=c_char), intent(in) :: path(*), name(*)
    end function

    integer(c_int) function c_vector_write(vector, path, name) bind(c, name="cusk_vector_write")
      import
      type(cusk_array), value :: vector
      character(kind=c_char), intent(in) :: path(*), name(*)
    end function
  end interface
end module
