! Between Fortran's ways and C's: statuses, strings and optional arguments.
module cusk_conversions
  use, intrinsic :: iso_fortran_env, only: error_unit
  use cusk_c_interface
  implicit none
  private

  public :: conclude, copy_text, to_c, one_unless, or_null, function_or_null

contains

  ! As with `allocate`, a failure that nobody asks about ends the program.
  subroutine conclude(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(:), allocatable :: cause
    if (present(stat)) then
      stat = status
    else if (status /= CUSK_SUCCESS) then
      call copy_text(c_last_error(), cause)
      write (error_unit, '(a)') cause
      flush (error_unit)
      error stop 1
    end if
  end subroutine

  ! These two return no string: gfortran keeps its length where threads would share it.

  subroutine copy_text(pointer, text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(pointer, letters, [c_strlen(pointer)])
    allocate (character(size(letters)) :: text)
    if (size(letters) > 0) text(:) = transfer(letters, text)
  end subroutine

  function to_c(text) result(letters)
    character(*), intent(in), optional :: text
    character(kind=c_char), allocatable :: letters(:)
    if (present(text)) then
      letters = transfer(trim(text)//c_null_char, [c_null_char])
    else
      letters = [c_null_char]
    end if
  end function

  integer(c_int) function one_unless(base)
    integer, intent(in), optional :: base
    one_unless = 1
    if (present(base)) one_unless = int(base, c_int)
  end function

  type(c_ptr) function or_null(pointer)
    type(c_ptr), intent(in), optional, target :: pointer
    or_null = c_null_ptr
    if (present(pointer)) or_null = pointer
  end function

  type(c_funptr) function function_or_null(pointer)
    type(c_funptr), intent(in), optional :: pointer
    function_or_null = c_null_funptr
    if (present(pointer)) function_or_null = pointer
  end function

end module
