! A code that holds its arrays on the GPU as type(c_ptr), with a stream of its own.
program fortran_device_test
  use, intrinsic :: iso_c_binding
  use cusk
  implicit none

  interface
    integer(c_int) function cuda_malloc(pointer, bytes) bind(c, name="cudaMalloc")
      import
      type(c_ptr), intent(out) :: pointer
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function cuda_copy(target, source, bytes, kind, stream) &
        bind(c, name="cudaMemcpyAsync")
      import
      type(c_ptr), value :: target, source, stream
      integer(c_size_t), value :: bytes
      integer(c_int), value :: kind
    end function
    integer(c_int) function cuda_stream(stream, flags) bind(c, name="cudaStreamCreateWithFlags")
      import
      type(c_ptr), intent(out) :: stream
      integer(c_int), value :: flags
    end function
  end interface

  integer(c_int), parameter :: any_direction = 4, non_blocking = 1
  integer(c_int32_t), target :: ia(4) = [1, 3, 6, 8], ja(7) = [1, 2, 2, 1, 3, 3, 2]
  real(c_double), target :: a(7) = [2, -1, 2, -1, -1, 2, -1], b(3) = [0, 0, 4], x(3) = 0
  type(c_ptr) :: stream
  type(cusk_array) :: solution
  type(cusk_matrix) :: matrix
  type(cusk_solver) :: solver
  integer :: stat

  call cusk_set_device("cuda", stat)
  if (stat /= CUSK_SUCCESS) then
    print '(2a)', "SKIPPED: ", cusk_last_error()
    stop 77
  end if
  if (cuda_stream(stream, non_blocking) /= 0) error stop 2
  call cusk_set_stream(stream)
  call cusk_matrix_create_csr(matrix, 3, 3, uploaded(c_loc(ia), 4, CUSK_INT32), &
                              uploaded(c_loc(ja), 7, CUSK_INT32), &
                              uploaded(c_loc(a), 7, CUSK_FLOAT64))
  solution = uploaded(c_loc(x), 3, CUSK_FLOAT64)
  call cusk_solver_create(solver, matrix)
  call cusk_solver_set_option(solver, "method", "cg")
  call cusk_solver_solve(solver, uploaded(c_loc(b), 3, CUSK_FLOAT64), solution)
  ! A copy to pageable memory waits.
  if (cuda_copy(c_loc(x), solution%data, c_sizeof(x), any_direction, stream) /= 0) error stop 2
  if (.not. all(abs(x - [1, 2, 3]) < 1e-12)) error stop 1
  print '(a)', "PASSED"

contains

  type(cusk_array) function uploaded(host, count, type)
    type(c_ptr), intent(in) :: host
    integer, intent(in) :: count
    integer(c_int), intent(in) :: type
    type(c_ptr) :: device
    integer(c_size_t) :: bytes
    bytes = count*merge(4, 8, type == CUSK_INT32)
    if (cuda_malloc(device, bytes) /= 0) error stop 2
    if (cuda_copy(device, host, bytes, any_direction, stream) /= 0) error stop 2
    uploaded = cusk_device_array(device, count, type)
  end function
end program
