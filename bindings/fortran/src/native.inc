! The body of a module that takes Fortran's own arrays of SCALAR. The compiler packs a section with
! a stride for the call, which is safe because cusk keeps no host array. That takes two steps:
! gfortran 12 hands an `associate` name to a `contiguous` argument without packing it.
  use cusk_c_interface
  use cusk_calls
  implicit none
  private

  public :: cusk_matrix_create_csr, cusk_matrix_create_coo, cusk_matrix_get_csr
  public :: cusk_matrix_set_values, cusk_matrix_multiply, cusk_solver_solve
  public :: cusk_solver_set_null_space, cusk_solver_set_near_null_space
  public :: cusk_vector_read, cusk_vector_write

  interface cusk_matrix_create_csr
    module procedure create_csr_32, create_csr_64
  end interface
  interface cusk_matrix_create_coo
    module procedure create_coo_32, create_coo_64
  end interface
  interface cusk_matrix_get_csr
    module procedure get_csr_32, get_csr_64
  end interface
  interface cusk_matrix_set_values
    module procedure set_values
  end interface
  interface cusk_matrix_multiply
    module procedure multiply
  end interface
  interface cusk_solver_solve
    module procedure solve, solve_2d, solve_3d
  end interface
  interface cusk_solver_set_null_space
    module procedure set_null_space
  end interface
  interface cusk_solver_set_near_null_space
    module procedure set_near_null_space
  end interface
#ifdef IS_REAL
  public :: cusk_solver_set_coordinates, cusk_solver_set_hint
  interface cusk_solver_set_hint
    module procedure set_points
  end interface
  interface cusk_solver_set_coordinates
    module procedure set_coordinates
  end interface
#endif
  interface cusk_vector_read
    module procedure read_vector
  end interface
  interface cusk_vector_write
    module procedure write_vector
  end interface

contains

  subroutine create_csr_32(matrix, rows, columns, indptr, indices, values, base, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer(c_int32_t), intent(in) :: rows, columns
    integer(c_int32_t), intent(in) :: indptr(:), indices(:)
    SCALAR, intent(in) :: values(:)
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call packed(indptr, indices, values)
  contains
    subroutine packed(indptr, indices, values)
      integer(c_int32_t), intent(in), target, contiguous :: indptr(:), indices(:)
      SCALAR, intent(in), target, contiguous :: values(:)
      call cusk_matrix_create_csr(matrix, rows, columns, &
          DESCRIBED(indptr, CUSK_INT32), &
          DESCRIBED(indices, CUSK_INT32), &
          DESCRIBED(values, SCALAR_CODE), base, stat)
    end subroutine
  end subroutine

  subroutine create_csr_64(matrix, rows, columns, indptr, indices, values, base, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer(c_int64_t), intent(in) :: rows, columns
    integer(c_int64_t), intent(in) :: indptr(:), indices(:)
    SCALAR, intent(in) :: values(:)
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call packed(indptr, indices, values)
  contains
    subroutine packed(indptr, indices, values)
      integer(c_int64_t), intent(in), target, contiguous :: indptr(:), indices(:)
      SCALAR, intent(in), target, contiguous :: values(:)
      call cusk_matrix_create_csr(matrix, rows, columns, &
          DESCRIBED(indptr, CUSK_INT64), &
          DESCRIBED(indices, CUSK_INT64), &
          DESCRIBED(values, SCALAR_CODE), base, stat)
    end subroutine
  end subroutine

  subroutine create_coo_32(matrix, rows, columns, row_indices, column_indices, values, base, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer(c_int32_t), intent(in) :: rows, columns
    integer(c_int32_t), intent(in) :: row_indices(:), column_indices(:)
    SCALAR, intent(in) :: values(:)
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call packed(row_indices, column_indices, values)
  contains
    subroutine packed(row_indices, column_indices, values)
      integer(c_int32_t), intent(in), target, contiguous :: row_indices(:), column_indices(:)
      SCALAR, intent(in), target, contiguous :: values(:)
      call cusk_matrix_create_coo(matrix, rows, columns, &
          DESCRIBED(row_indices, CUSK_INT32), &
          DESCRIBED(column_indices, CUSK_INT32), &
          DESCRIBED(values, SCALAR_CODE), base, stat)
    end subroutine
  end subroutine

  subroutine create_coo_64(matrix, rows, columns, row_indices, column_indices, values, base, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer(c_int64_t), intent(in) :: rows, columns
    integer(c_int64_t), intent(in) :: row_indices(:), column_indices(:)
    SCALAR, intent(in) :: values(:)
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call packed(row_indices, column_indices, values)
  contains
    subroutine packed(row_indices, column_indices, values)
      integer(c_int64_t), intent(in), target, contiguous :: row_indices(:), column_indices(:)
      SCALAR, intent(in), target, contiguous :: values(:)
      call cusk_matrix_create_coo(matrix, rows, columns, &
          DESCRIBED(row_indices, CUSK_INT64), &
          DESCRIBED(column_indices, CUSK_INT64), &
          DESCRIBED(values, SCALAR_CODE), base, stat)
    end subroutine
  end subroutine

  subroutine get_csr_32(matrix, indptr, indices, values, base, stat)
    type(cusk_matrix), intent(in) :: matrix
    integer(c_int32_t), intent(inout) :: indptr(:), indices(:)
    SCALAR, intent(inout) :: values(:)
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call packed(indptr, indices, values)
  contains
    subroutine packed(indptr, indices, values)
      integer(c_int32_t), intent(inout), target, contiguous :: indptr(:), indices(:)
      SCALAR, intent(inout), target, contiguous :: values(:)
      call cusk_matrix_get_csr(matrix, &
          DESCRIBED(indptr, CUSK_INT32), &
          DESCRIBED(indices, CUSK_INT32), &
          DESCRIBED(values, SCALAR_CODE), base, stat)
    end subroutine
  end subroutine

  subroutine get_csr_64(matrix, indptr, indices, values, base, stat)
    type(cusk_matrix), intent(in) :: matrix
    integer(c_int64_t), intent(inout) :: indptr(:), indices(:)
    SCALAR, intent(inout) :: values(:)
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call packed(indptr, indices, values)
  contains
    subroutine packed(indptr, indices, values)
      integer(c_int64_t), intent(inout), target, contiguous :: indptr(:), indices(:)
      SCALAR, intent(inout), target, contiguous :: values(:)
      call cusk_matrix_get_csr(matrix, &
          DESCRIBED(indptr, CUSK_INT64), &
          DESCRIBED(indices, CUSK_INT64), &
          DESCRIBED(values, SCALAR_CODE), base, stat)
    end subroutine
  end subroutine

  subroutine set_values(matrix, values, stat)
    type(cusk_matrix), intent(in) :: matrix
    SCALAR, intent(in) :: values(:)
    integer, intent(out), optional :: stat
    call packed(values)
  contains
    subroutine packed(values)
      SCALAR, intent(in), target, contiguous :: values(:)
      call cusk_matrix_set_values(matrix, DESCRIBED(values, SCALAR_CODE), stat)
    end subroutine
  end subroutine

  subroutine multiply(matrix, x, y, stat)
    type(cusk_matrix), intent(in) :: matrix
    SCALAR, intent(in) :: x(:)
    SCALAR, intent(inout) :: y(:)
    integer, intent(out), optional :: stat
    call packed(x, y)
  contains
    subroutine packed(x, y)
      SCALAR, intent(in), target, contiguous :: x(:)
      SCALAR, intent(inout), target, contiguous :: y(:)
      call cusk_matrix_multiply(matrix, &
          DESCRIBED(x, SCALAR_CODE), &
          DESCRIBED(y, SCALAR_CODE), stat)
    end subroutine
  end subroutine

  subroutine solve(solver, b, x, stat)
    type(cusk_solver), intent(in) :: solver
    SCALAR, intent(in) :: b(:)
    SCALAR, intent(inout) :: x(:)
    integer, intent(out), optional :: stat
    call packed(b, x)
  contains
    subroutine packed(b, x)
      SCALAR, intent(in), target, contiguous :: b(:)
      SCALAR, intent(inout), target, contiguous :: x(:)
      call cusk_solver_solve(solver, &
          DESCRIBED(b, SCALAR_CODE), &
          DESCRIBED(x, SCALAR_CODE), stat)
    end subroutine
  end subroutine

  subroutine solve_2d(solver, b, x, stat)
    type(cusk_solver), intent(in) :: solver
    SCALAR, intent(in) :: b(:, :)
    SCALAR, intent(inout) :: x(:, :)
    integer, intent(out), optional :: stat
    call packed(b, x)
  contains
    subroutine packed(b, x)
      SCALAR, intent(in), target, contiguous :: b(:, :)
      SCALAR, intent(inout), target, contiguous :: x(:, :)
      call cusk_solver_solve(solver, &
          DESCRIBED(b, SCALAR_CODE), &
          DESCRIBED(x, SCALAR_CODE), stat)
    end subroutine
  end subroutine

  subroutine solve_3d(solver, b, x, stat)
    type(cusk_solver), intent(in) :: solver
    SCALAR, intent(in) :: b(:, :, :)
    SCALAR, intent(inout) :: x(:, :, :)
    integer, intent(out), optional :: stat
    call packed(b, x)
  contains
    subroutine packed(b, x)
      SCALAR, intent(in), target, contiguous :: b(:, :, :)
      SCALAR, intent(inout), target, contiguous :: x(:, :, :)
      call cusk_solver_solve(solver, &
          DESCRIBED(b, SCALAR_CODE), &
          DESCRIBED(x, SCALAR_CODE), stat)
    end subroutine
  end subroutine

  subroutine set_null_space(solver, vectors, stat)
    type(cusk_solver), intent(in) :: solver
    SCALAR, intent(in) :: vectors(:, :)
    integer, intent(out), optional :: stat
    call packed(vectors)
  contains
    subroutine packed(vectors)
      SCALAR, intent(in), target, contiguous :: vectors(:, :)
      call cusk_solver_set_null_space(solver, &
          DESCRIBED(vectors, SCALAR_CODE), size(vectors, 2), stat)
    end subroutine
  end subroutine

  subroutine set_near_null_space(solver, vectors, stat)
    type(cusk_solver), intent(in) :: solver
    SCALAR, intent(in) :: vectors(:, :)
    integer, intent(out), optional :: stat
    call packed(vectors)
  contains
    subroutine packed(vectors)
      SCALAR, intent(in), target, contiguous :: vectors(:, :)
      call cusk_solver_set_near_null_space(solver, &
          DESCRIBED(vectors, SCALAR_CODE), size(vectors, 2), stat)
    end subroutine
  end subroutine

  subroutine read_vector(vector, path, name, stat)
    SCALAR, intent(inout) :: vector(:)
    character(*), intent(in) :: path
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    call packed(vector)
  contains
    subroutine packed(vector)
      SCALAR, intent(inout), target, contiguous :: vector(:)
      call cusk_vector_read(DESCRIBED(vector, SCALAR_CODE), path, name, stat)
    end subroutine
  end subroutine

  subroutine write_vector(vector, path, name, stat)
    SCALAR, intent(in) :: vector(:)
    character(*), intent(in) :: path
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    call packed(vector)
  contains
    subroutine packed(vector)
      SCALAR, intent(in), target, contiguous :: vector(:)
      call cusk_vector_write(DESCRIBED(vector, SCALAR_CODE), path, name, stat)
    end subroutine
  end subroutine

#ifdef IS_REAL
  subroutine set_points(solver, name, points, stat)
    type(cusk_solver), intent(in) :: solver
    character(*), intent(in) :: name
    SCALAR, intent(in) :: points(:, :)
    integer, intent(out), optional :: stat
    call packed(points)
  contains
    subroutine packed(points)
      SCALAR, intent(in), target, contiguous :: points(:, :)
      call cusk_solver_set_hint(solver, name, &
          DESCRIBED(points, SCALAR_CODE), size(points, 1), stat=stat)
    end subroutine
  end subroutine

  subroutine set_coordinates(solver, coordinates, stat)
    type(cusk_solver), intent(in) :: solver
    SCALAR, intent(in) :: coordinates(:, :)
    integer, intent(out), optional :: stat
    call packed(coordinates)
  contains
    subroutine packed(coordinates)
      SCALAR, intent(in), target, contiguous :: coordinates(:, :)
      call cusk_solver_set_coordinates(solver, &
          DESCRIBED(coordinates, SCALAR_CODE), size(coordinates, 1), stat)
    end subroutine
  end subroutine
#endif

#undef SCALAR
#undef SCALAR_CODE
