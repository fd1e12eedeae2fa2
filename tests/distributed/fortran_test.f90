! -u'' = 2 on a line of points, whose solution is i (n + 1 - i).
program across_ranks
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi
  use cusk_mpi
  implicit none

  integer, parameter :: n = 12001
  integer(int64) :: first, count
  integer, allocatable :: indptr(:), indices(:)
  real(real64), allocatable :: values(:), b(:), x(:), back(:), exact(:)
  type(cusk_matrix) :: a, from_file
  type(cusk_solver) :: solver
  type(cusk_report) :: report
  integer :: error, stat, i, j, row

  call MPI_Init(error)
  call cusk_set_device_mpi(MPI_COMM_WORLD)
  call cusk_even_share_mpi(MPI_COMM_WORLD, int(n, int64), first, count)
  indptr = [1]
  allocate (indices(0), values(0), exact(count), back(count))
  do i = 1, int(count)
    row = int(first) + i - 1
    indices = [indices, (j, j=max(row - 1, 1), min(row + 1, n))]
    values = [values, (merge(2, -1, j == row)*1.0_real64, j=max(row - 1, 1), min(row + 1, n))]
    indptr = [indptr, size(indices) + 1]
    exact(i) = real(row, real64)*(n + 1 - row)
  end do
  b = 0*exact + 2
  x = 0*exact

  call cusk_matrix_create_csr_mpi(a, MPI_COMM_WORLD, int(first), int(count), n - 1, indptr, &
      indices, values, stat=stat)
  if (stat /= CUSK_ERROR_INDEX) error stop "the last rank's bad column did not reach this one"

  call cusk_matrix_create_csr_mpi(a, MPI_COMM_WORLD, int(first), int(count), n, indptr, indices, &
      values)
  call cusk_solver_create(solver, a)
  call cusk_solver_set_option(solver, "rtol", 1e-7_real64)
  call cusk_solver_solve(solver, b, x)
  call cusk_solver_get_report(solver, report)
  if (report%preconditioner /= "amg") error stop "it did not take multigrid"
  if (maxval(abs(x/exact - 1)) > 1e-6) error stop "the solution is wrong"

  call cusk_vector_write_mpi(x, MPI_COMM_WORLD, "across_ranks.h5")
  call cusk_vector_read_mpi(back, MPI_COMM_WORLD, "across_ranks.h5", "x")
  if (any(abs(back - x) > 0)) error stop "the file does not hold x"
  call cusk_matrix_read_mpi(from_file, MPI_COMM_WORLD, "across_ranks.h5", stat=stat)
  if (stat /= CUSK_ERROR_SHAPE) error stop "a vector was read as a matrix"

  call cusk_solver_destroy(solver)
  call cusk_matrix_destroy(a)
  call MPI_Finalize(error)
end program
