! <cusk/c_mpi.h> as subroutines, on descriptors. A communicator is the integer of `use mpi`, or an
! mpi_f08 handle's MPI_VAL, so this module serves both and needs neither.
module cusk_mpi_calls
  use cusk_c_interface
  use cusk_calls
  use cusk_conversions
  implicit none
  private

  public :: cusk_set_device_mpi, cusk_even_share_mpi, cusk_matrix_create_csr_mpi
  public :: cusk_matrix_read_mpi, cusk_vector_read_mpi, cusk_vector_write_mpi

  interface cusk_matrix_create_csr_mpi
    module procedure create_csr
  end interface
  interface cusk_vector_read_mpi
    module procedure read_vector
  end interface
  interface cusk_vector_write_mpi
    module procedure write_vector
  end interface

  abstract interface
    integer(c_int) function vector_call(vector, ranks, path, name) bind(c)
      import
      type(cusk_array), value :: vector
      integer(c_int), value :: ranks
      character(kind=c_char), intent(in) :: path(*), name(*)
    end function
  end interface
  procedure(vector_call), bind(c, name="cusk_fortran_read_vector") :: c_read_part
  procedure(vector_call), bind(c, name="cusk_fortran_write_vector") :: c_write_part

  interface
    integer(c_int) function c_set_own_device(ranks) bind(c, name="cusk_fortran_set_device")
      import
      integer(c_int), value :: ranks
    end function

    integer(c_int) function c_even_share(ranks, total, first, count) &
        bind(c, name="cusk_fortran_even_share")
      import
      integer(c_int), value :: ranks
      integer(c_int64_t), value :: total
      integer(c_int64_t), intent(out) :: first, count
    end function

    integer(c_int) function c_create_rows( &
        matrix, ranks, first_row, rows, columns, indptr, indices, values, base) &
        bind(c, name="cusk_fortran_create_csr")
      import
      type(c_ptr), intent(out) :: matrix
      integer(c_int), value :: ranks, base
      integer(c_int64_t), value :: first_row, rows, columns
      type(cusk_array), value :: indptr, indices, values
    end function

    integer(c_int) function c_read_rows(matrix, ranks, path, name, type) &
        bind(c, name="cusk_fortran_read_matrix")
      import
      type(c_ptr), intent(out) :: matrix
      integer(c_int), value :: ranks, type
      character(kind=c_char), intent(in) :: path(*), name(*)
    end function
  end interface

contains

  subroutine cusk_set_device_mpi(communicator, stat)
    integer, intent(in) :: communicator
    integer, intent(out), optional :: stat
    call conclude(c_set_own_device(int(communicator, c_int)), stat)
  end subroutine

  ! `first` counts from 1.
  subroutine cusk_even_share_mpi(communicator, total, first, count, stat)
    integer, intent(in) :: communicator
    integer(c_int64_t), intent(in) :: total
    integer(c_int64_t), intent(out) :: first, count
    integer, intent(out), optional :: stat
    call conclude(c_even_share(int(communicator, c_int), total, first, count), stat)
    first = first + 1
  end subroutine

  subroutine create_csr(matrix, communicator, first_row, rows, columns, indptr, indices, values, &
      base, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer, intent(in) :: communicator
    integer(c_int64_t), intent(in) :: first_row, rows, columns
    type(cusk_array), intent(in), target :: indptr, indices, values
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call conclude(c_create_rows(matrix%handle, int(communicator, c_int), first_row, rows, columns, &
        indptr, indices, values, one_unless(base)), stat)
  end subroutine

  subroutine cusk_matrix_read_mpi(matrix, communicator, path, name, type, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer, intent(in) :: communicator
    character(*), intent(in) :: path
    character(*), intent(in), optional :: name
    integer(c_int), intent(in), optional :: type
    integer, intent(out), optional :: stat
    integer(c_int) :: code
    code = CUSK_FLOAT64
    if (present(type)) code = type
    call conclude( &
        c_read_rows(matrix%handle, int(communicator, c_int), to_c(path), to_c(name), code), stat)
  end subroutine

  subroutine read_vector(vector, communicator, path, name, stat)
    type(cusk_array), intent(in), target :: vector
    integer, intent(in) :: communicator
    character(*), intent(in) :: path
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    call conclude(c_read_part(vector, int(communicator, c_int), to_c(path), to_c(name)), stat)
  end subroutine

  subroutine write_vector(vector, communicator, path, name, stat)
    type(cusk_array), intent(in), target :: vector
    integer, intent(in) :: communicator
    character(*), intent(in) :: path
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    call conclude(c_write_part(vector, int(communicator, c_int), to_c(path), to_c(name)), stat)
  end subroutine

end module
