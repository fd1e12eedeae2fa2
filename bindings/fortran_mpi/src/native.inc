! The body of a module that takes Fortran's own arrays of SCALAR, as the serial module's does.
  use cusk_c_interface
  use cusk_calls
  use cusk_mpi_calls
  implicit none
  private

  public :: cusk_matrix_create_csr_mpi, cusk_vector_read_mpi, cusk_vector_write_mpi

  interface cusk_matrix_create_csr_mpi
    module procedure create_csr_32, create_csr_64
  end interface
  interface cusk_vector_read_mpi
    module procedure read_vector
  end interface
  interface cusk_vector_write_mpi
    module procedure write_vector
  end interface

contains

  subroutine create_csr_32(matrix, communicator, first_row, rows, columns, indptr, indices, &
      values, base, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer, intent(in) :: communicator
    integer(c_int32_t), intent(in) :: first_row, rows, columns, indptr(:), indices(:)
    SCALAR, intent(in) :: values(:)
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call packed(indptr, indices, values)
  contains
    subroutine packed(indptr, indices, values)
      integer(c_int32_t), intent(in), target, contiguous :: indptr(:), indices(:)
      SCALAR, intent(in), target, contiguous :: values(:)
      call cusk_matrix_create_csr_mpi(matrix, communicator, &
          int(first_row, c_int64_t), int(rows, c_int64_t), int(columns, c_int64_t), &
          DESCRIBED(indptr, CUSK_INT32), &
          DESCRIBED(indices, CUSK_INT32), &
          DESCRIBED(values, SCALAR_CODE), base, stat)
    end subroutine
  end subroutine

  subroutine create_csr_64(matrix, communicator, first_row, rows, columns, indptr, indices, &
      values, base, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer, intent(in) :: communicator
    integer(c_int64_t), intent(in) :: first_row, rows, columns, indptr(:), indices(:)
    SCALAR, intent(in) :: values(:)
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call packed(indptr, indices, values)
  contains
    subroutine packed(indptr, indices, values)
      integer(c_int64_t), intent(in), target, contiguous :: indptr(:), indices(:)
      SCALAR, intent(in), target, contiguous :: values(:)
      call cusk_matrix_create_csr_mpi(matrix, communicator, &
          first_row, rows, columns, &
          DESCRIBED(indptr, CUSK_INT64), &
          DESCRIBED(indices, CUSK_INT64), &
          DESCRIBED(values, SCALAR_CODE), base, stat)
    end subroutine
  end subroutine

  subroutine read_vector(vector, communicator, path, name, stat)
    SCALAR, intent(inout) :: vector(:)
    integer, intent(in) :: communicator
    character(*), intent(in) :: path
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    call packed(vector)
  contains
    subroutine packed(vector)
      SCALAR, intent(inout), target, contiguous :: vector(:)
      call cusk_vector_read_mpi( &
          DESCRIBED(vector, SCALAR_CODE), communicator, path, name, stat)
    end subroutine
  end subroutine

  subroutine write_vector(vector, communicator, path, name, stat)
    SCALAR, intent(in) :: vector(:)
    integer, intent(in) :: communicator
    character(*), intent(in) :: path
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    call packed(vector)
  contains
    subroutine packed(vector)
      SCALAR, intent(in), target, contiguous :: vector(:)
      call cusk_vector_write_mpi( &
          DESCRIBED(vector, SCALAR_CODE), communicator, path, name, stat)
    end subroutine
  end subroutine

#undef SCALAR
#undef SCALAR_CODE
