! Heat conduction in a square plate with cold edges, by backward Euler with a growing time step.
! The code keeps its own CSR arrays, 1-based and with the diagonal first, and cusk only solves.
program conduction
  use, intrinsic :: iso_fortran_env, only: real64
  use cusk
  implicit none

  integer, parameter :: m = 127, n = m*m
  real(real64), parameter :: h = 1.0_real64/(m + 1), pi = acos(-1.0_real64)
  integer, allocatable :: ia(:), ja(:)
  real(real64), allocatable :: a(:), mode(:, :), t(:, :), t_old(:, :)
  real(real64) :: dt, time, amplitude, error
  integer :: i, j, nnz, step
  type(cusk_matrix) :: matrix
  type(cusk_solver) :: solver
  type(cusk_report) :: report

  allocate (ia(n + 1), ja(5*n), a(5*n), mode(m, m), t(m, m), t_old(m, m))
  do concurrent (i = 1:m, j = 1:m)
    mode(i, j) = sin(pi*i*h)*sin(2*pi*j*h)
  end do
  ! A second mode, which dies out soon, gives the solver something to do.
  do concurrent (i = 1:m, j = 1:m)
    t(i, j) = mode(i, j) + merge(1, -1, mod(i + j, 2) == 0)*sin(pi*i*h)*sin(pi*j*h)
  end do
  dt = 2e-4_real64
  time = 0
  amplitude = 1

  call assemble()
  call cusk_matrix_create_csr(matrix, n, n, ia, ja(:nnz), a(:nnz))
  call cusk_solver_create(solver, matrix)
  call cusk_solver_set_option(solver, "rtol", 1e-10_real64)
  do step = 1, 20
    t_old = t
    call cusk_solver_solve(solver, t_old, t)  ! Stops the program if it does not converge.
    time = time + dt
    amplitude = amplitude/(1 + dt*4/h**2*(sin(pi*h/2)**2 + sin(pi*h)**2))
    if (mod(step, 5) == 0) then
      call cusk_solver_get_report(solver, report)
      print '(a, f6.4, 2a)', "t = ", time, ": ", report%summary
      dt = 2*dt
      call assemble()
      call cusk_matrix_set_values(matrix, a(:nnz))
    end if
  end do
  call cusk_solver_destroy(solver)
  call cusk_matrix_destroy(matrix)

  ! The first mode is an eigenvector of the scheme, so its decay is known exactly.
  error = maxval(abs(t - amplitude*mode))
  print '(a, es8.2)', "the error is ", error
  deallocate (ia, ja, a, mode, t, t_old)
  if (.not. error < 1e-8_real64) error stop 1

contains

  subroutine assemble()
    integer :: row
    nnz = 0
    do row = 1, n
      ia(row) = nnz + 1
      call add(row, 1 + 4*dt/h**2)
      if (mod(row - 1, m) > 0) call add(row - 1, -dt/h**2)
      if (mod(row, m) > 0) call add(row + 1, -dt/h**2)
      if (row > m) call add(row - m, -dt/h**2)
      if (row <= n - m) call add(row + m, -dt/h**2)
    end do
    ia(n + 1) = nnz + 1
  end subroutine

  subroutine add(column, value)
    integer, intent(in) :: column
    real(real64), intent(in) :: value
    nnz = nnz + 1
    ja(nnz) = column
    a(nnz) = value
  end subroutine
end program
