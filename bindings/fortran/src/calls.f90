! The C functions as subroutines, with Fortran's strings and an optional `stat`. Arrays are still
! descriptors here; native.inc adds Fortran's own.
!
! Descriptors are `target`: gfortran otherwise takes `intent(in)` to cover what they point to,
! and the caller goes on with its old x.
module cusk_calls
  use cusk_c_interface
  use cusk_conversions
  implicit none
  private

  public :: cusk_matrix, cusk_solver, cusk_report
  public :: cusk_last_error, cusk_version, cusk_set_device, cusk_set_stream
  public :: cusk_host_array, cusk_device_array
  public :: cusk_matrix_create_csr, cusk_matrix_create_coo, cusk_matrix_set_values
  public :: cusk_matrix_create_function, cusk_solver_set_preconditioner, cusk_solver_set_callback
  public :: cusk_matrix_get_info, cusk_matrix_get_csr, cusk_matrix_multiply, cusk_matrix_destroy
  public :: cusk_solver_create, cusk_solver_set_option, cusk_solver_set_null_space
  public :: cusk_solver_set_near_null_space, cusk_solver_set_coordinates, cusk_solver_set_matrix
  public :: cusk_solver_keep_preconditioner, cusk_solver_set_up, cusk_solver_solve
  public :: cusk_solver_set_hint, cusk_solver_get_report, cusk_solver_destroy
  public :: cusk_matrix_read, cusk_matrix_write
  public :: cusk_vector_read_size, cusk_vector_read, cusk_vector_write

  type :: cusk_matrix
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: cusk_solver
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: cusk_report
    logical :: converged = .false.
    integer(c_int64_t) :: iterations = 0
    real(c_double) :: relative_residual = 0, setup_ms = 0, solve_ms = 0
    character(:), allocatable :: status, method, preconditioner, reason, summary
    real(c_double), allocatable :: history(:)
    real(c_double) :: condition_estimate = 0, normal_residual = 0, error_estimate = 0
    logical :: limited_by_precision = .false.
  end type

  interface cusk_host_array
    module procedure host_array_32, host_array_64
  end interface
  interface cusk_device_array
    module procedure device_array_32, device_array_64
  end interface
  interface cusk_matrix_create_csr
    module procedure create_csr_32, create_csr_64
  end interface
  interface cusk_matrix_create_coo
    module procedure create_coo_32, create_coo_64
  end interface
  interface cusk_matrix_create_function
    module procedure create_function_32, create_function_64
  end interface
  interface cusk_matrix_set_values
    module procedure set_values
  end interface
  interface cusk_matrix_get_csr
    module procedure get_csr
  end interface
  interface cusk_matrix_multiply
    module procedure multiply
  end interface
  interface cusk_solver_set_option
    module procedure set_text, set_double, set_single, set_integer_32, set_integer_64, set_logical
  end interface
  interface cusk_solver_set_null_space
    module procedure set_null_space
  end interface
  interface cusk_solver_set_near_null_space
    module procedure set_near_null_space
  end interface
  interface cusk_solver_set_coordinates
    module procedure set_coordinates
  end interface
  interface cusk_solver_set_hint
    module procedure set_hint, set_labels_32, set_labels_64, set_matrix_hint
  end interface
  interface cusk_solver_solve
    module procedure solve
  end interface
  interface cusk_vector_read
    module procedure read_vector
  end interface
  interface cusk_vector_write
    module procedure write_vector
  end interface

contains

  function cusk_last_error() result(text)
    character(:), allocatable :: text
    call copy_text(c_last_error(), text)
  end function

  function cusk_version() result(text)
    character(:), allocatable :: text
    call copy_text(c_version(), text)
  end function

  subroutine cusk_set_device(name, stat)
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    character(kind=c_char), allocatable, target :: letters(:)
    if (present(name)) then
      allocate (letters, source=to_c(name))
      call conclude(c_set_device(c_loc(letters)), stat)
    else
      call conclude(c_set_device(c_null_ptr), stat)
    end if
  end subroutine

  subroutine cusk_set_stream(stream, stat)
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: stat
    call conclude(c_set_stream(stream), stat)
  end subroutine

  type(cusk_array) function host_array_32(data, size, type) result(array)
    type(c_ptr), intent(in), target :: data
    integer(c_int32_t), intent(in) :: size
    integer(c_int), intent(in) :: type
    array = cusk_array(data, size, type, CUSK_MEMORY_HOST)
  end function

  type(cusk_array) function host_array_64(data, size, type) result(array)
    type(c_ptr), intent(in), target :: data
    integer(c_int64_t), intent(in) :: size
    integer(c_int), intent(in) :: type
    array = cusk_array(data, size, type, CUSK_MEMORY_HOST)
  end function

  type(cusk_array) function device_array_32(data, size, type) result(array)
    type(c_ptr), intent(in), target :: data
    integer(c_int32_t), intent(in) :: size
    integer(c_int), intent(in) :: type
    array = cusk_array(data, size, type, CUSK_MEMORY_DEVICE)
  end function

  type(cusk_array) function device_array_64(data, size, type) result(array)
    type(c_ptr), intent(in), target :: data
    integer(c_int64_t), intent(in) :: size
    integer(c_int), intent(in) :: type
    array = cusk_array(data, size, type, CUSK_MEMORY_DEVICE)
  end function

  subroutine create_csr_32(matrix, rows, columns, indptr, indices, values, base, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer(c_int32_t), intent(in) :: rows, columns
    type(cusk_array), intent(in), target :: indptr, indices, values
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call create_csr_64(matrix, int(rows, c_int64_t), int(columns, c_int64_t), &
                       indptr, indices, values, base, stat)
  end subroutine

  subroutine create_csr_64(matrix, rows, columns, indptr, indices, values, base, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer(c_int64_t), intent(in) :: rows, columns
    type(cusk_array), intent(in), target :: indptr, indices, values
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call conclude(c_matrix_create_csr(matrix%handle, rows, columns, indptr, indices, &
                                      values, one_unless(base)), stat)
  end subroutine

  subroutine create_coo_32(matrix, rows, columns, row_indices, column_indices, values, base, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer(c_int32_t), intent(in) :: rows, columns
    type(cusk_array), intent(in), target :: row_indices, column_indices, values
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call create_coo_64(matrix, int(rows, c_int64_t), int(columns, c_int64_t), &
                       row_indices, column_indices, values, base, stat)
  end subroutine

  subroutine create_coo_64(matrix, rows, columns, row_indices, column_indices, values, base, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer(c_int64_t), intent(in) :: rows, columns
    type(cusk_array), intent(in), target :: row_indices, column_indices, values
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call conclude(c_matrix_create_coo(matrix%handle, rows, columns, row_indices, column_indices, &
                                      values, one_unless(base)), stat)
  end subroutine

  subroutine create_function_32(matrix, rows, columns, type, multiply, adjoint, context, &
                                on_device, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer(c_int32_t), intent(in) :: rows, columns
    integer(c_int), intent(in) :: type
    type(c_funptr), intent(in) :: multiply
    type(c_funptr), intent(in), optional :: adjoint
    type(c_ptr), intent(in), optional, target :: context
    logical, intent(in), optional :: on_device
    integer, intent(out), optional :: stat
    call create_function_64(matrix, int(rows, c_int64_t), int(columns, c_int64_t), type, &
                            multiply, adjoint, context, on_device, stat)
  end subroutine

  subroutine create_function_64(matrix, rows, columns, type, multiply, adjoint, context, &
                                on_device, stat)
    type(cusk_matrix), intent(out) :: matrix
    integer(c_int64_t), intent(in) :: rows, columns
    integer(c_int), intent(in) :: type
    type(c_funptr), intent(in) :: multiply
    type(c_funptr), intent(in), optional :: adjoint
    type(c_ptr), intent(in), optional, target :: context
    logical, intent(in), optional :: on_device
    integer, intent(out), optional :: stat
    integer(c_int) :: memory
    memory = CUSK_MEMORY_HOST
    if (present(on_device)) memory = merge(CUSK_MEMORY_DEVICE, CUSK_MEMORY_HOST, on_device)
    call conclude(c_matrix_create_function(matrix%handle, rows, columns, type, memory, multiply, &
                                           function_or_null(adjoint), or_null(context)), stat)
  end subroutine

  subroutine set_values(matrix, values, stat)
    type(cusk_matrix), intent(in) :: matrix
    type(cusk_array), intent(in), target :: values
    integer, intent(out), optional :: stat
    call conclude(c_matrix_set_values(matrix%handle, values), stat)
  end subroutine

  subroutine cusk_matrix_get_info(matrix, info, stat)
    type(cusk_matrix), intent(in) :: matrix
    type(cusk_matrix_info), intent(out) :: info
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    type(cusk_matrix_info), pointer :: kept
    call conclude(c_matrix_get_info(matrix%handle, address), stat)
    if (.not. c_associated(address)) return
    call c_f_pointer(address, kept)
    info = kept
  end subroutine

  subroutine get_csr(matrix, indptr, indices, values, base, stat)
    type(cusk_matrix), intent(in) :: matrix
    type(cusk_array), intent(in), target :: indptr, indices, values
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call conclude(c_matrix_get_csr(matrix%handle, indptr, indices, values, one_unless(base)), stat)
  end subroutine

  subroutine multiply(matrix, x, y, stat)
    type(cusk_matrix), intent(in) :: matrix
    type(cusk_array), intent(in), target :: x, y
    integer, intent(out), optional :: stat
    call conclude(c_matrix_multiply(matrix%handle, x, y), stat)
  end subroutine

  subroutine cusk_matrix_destroy(matrix, stat)
    type(cusk_matrix), intent(in) :: matrix
    integer, intent(out), optional :: stat
    call conclude(c_matrix_destroy(matrix%handle), stat)
  end subroutine

  subroutine cusk_solver_create(solver, matrix, stat)
    type(cusk_solver), intent(out) :: solver
    type(cusk_matrix), intent(in) :: matrix
    integer, intent(out), optional :: stat
    call conclude(c_solver_create(solver%handle, matrix%handle), stat)
  end subroutine

  subroutine set_text(solver, name, value, stat)
    type(cusk_solver), intent(in) :: solver
    character(*), intent(in) :: name, value
    integer, intent(out), optional :: stat
    call conclude(c_solver_set_option(solver%handle, to_c(name), to_c(value)), stat)
  end subroutine

  subroutine set_double(solver, name, value, stat)
    type(cusk_solver), intent(in) :: solver
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    integer, intent(out), optional :: stat
    call conclude(c_solver_set_number(solver%handle, to_c(name), value), stat)
  end subroutine

  subroutine set_single(solver, name, value, stat)
    type(cusk_solver), intent(in) :: solver
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value
    integer, intent(out), optional :: stat
    call set_double(solver, name, real(value, c_double), stat)
  end subroutine

  subroutine set_integer_32(solver, name, value, stat)
    type(cusk_solver), intent(in) :: solver
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: value
    integer, intent(out), optional :: stat
    call set_double(solver, name, real(value, c_double), stat)
  end subroutine

  subroutine set_integer_64(solver, name, value, stat)
    type(cusk_solver), intent(in) :: solver
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: value
    integer, intent(out), optional :: stat
    call set_double(solver, name, real(value, c_double), stat)
  end subroutine

  subroutine set_logical(solver, name, value, stat)
    type(cusk_solver), intent(in) :: solver
    character(*), intent(in) :: name
    logical, intent(in) :: value
    integer, intent(out), optional :: stat
    call set_text(solver, name, merge('true ', 'false', value), stat)
  end subroutine

  subroutine set_null_space(solver, vectors, count, stat)
    type(cusk_solver), intent(in) :: solver
    type(cusk_array), intent(in), target :: vectors
    integer, intent(in) :: count
    integer, intent(out), optional :: stat
    call conclude(c_solver_set_null_space(solver%handle, vectors, int(count, c_int)), stat)
  end subroutine

  subroutine set_near_null_space(solver, vectors, count, stat)
    type(cusk_solver), intent(in) :: solver
    type(cusk_array), intent(in), target :: vectors
    integer, intent(in) :: count
    integer, intent(out), optional :: stat
    call conclude(c_solver_set_near_null_space(solver%handle, vectors, int(count, c_int)), stat)
  end subroutine

  subroutine set_coordinates(solver, coordinates, dimensions, stat)
    type(cusk_solver), intent(in) :: solver
    type(cusk_array), intent(in), target :: coordinates
    integer, intent(in) :: dimensions
    integer, intent(out), optional :: stat
    call conclude(c_solver_set_coordinates(solver%handle, coordinates, &
                                           int(dimensions, c_int)), stat)
  end subroutine

  subroutine set_hint(solver, name, values, columns, base, stat)
    type(cusk_solver), intent(in) :: solver
    character(*), intent(in) :: name
    type(cusk_array), intent(in), target :: values
    integer, intent(in) :: columns
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    call conclude(c_solver_set_hint(solver%handle, to_c(name), values, int(columns, c_int), &
                                    one_unless(base)), stat)
  end subroutine

  subroutine set_labels_32(solver, name, labels, base, stat)
    type(cusk_solver), intent(in) :: solver
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: labels(:)
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    integer(c_int32_t), allocatable, target :: packed(:)
    allocate (packed, source=labels)
    call set_hint(solver, name, cusk_host_array(c_loc(packed), size(packed, kind=c_int64_t), &
                                                CUSK_INT32), 1, base, stat)
  end subroutine

  subroutine set_labels_64(solver, name, labels, base, stat)
    type(cusk_solver), intent(in) :: solver
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: labels(:)
    integer, intent(in), optional :: base
    integer, intent(out), optional :: stat
    integer(c_int64_t), allocatable, target :: packed(:)
    allocate (packed, source=labels)
    call set_hint(solver, name, cusk_host_array(c_loc(packed), size(packed, kind=c_int64_t), &
                                                CUSK_INT64), 1, base, stat)
  end subroutine

  subroutine set_matrix_hint(solver, name, matrix, stat)
    type(cusk_solver), intent(in) :: solver
    character(*), intent(in) :: name
    type(cusk_matrix), intent(in) :: matrix
    integer, intent(out), optional :: stat
    call conclude(c_solver_set_matrix_hint(solver%handle, to_c(name), matrix%handle), stat)
  end subroutine

  subroutine cusk_solver_set_matrix(solver, matrix, stat)
    type(cusk_solver), intent(in) :: solver
    type(cusk_matrix), intent(in) :: matrix
    integer, intent(out), optional :: stat
    call conclude(c_solver_set_matrix(solver%handle, matrix%handle), stat)
  end subroutine

  subroutine cusk_solver_set_preconditioner(solver, inverse, stat)
    type(cusk_solver), intent(in) :: solver
    type(cusk_matrix), intent(in), optional :: inverse
    integer, intent(out), optional :: stat
    type(c_ptr) :: handle
    handle = c_null_ptr
    if (present(inverse)) handle = inverse%handle
    call conclude(c_solver_set_preconditioner(solver%handle, handle), stat)
  end subroutine

  subroutine cusk_solver_set_callback(solver, callback, context, stat)
    type(cusk_solver), intent(in) :: solver
    type(c_funptr), intent(in), optional :: callback
    type(c_ptr), intent(in), optional, target :: context
    integer, intent(out), optional :: stat
    call conclude(c_solver_set_callback(solver%handle, function_or_null(callback), &
                                        or_null(context)), stat)
  end subroutine

  subroutine cusk_solver_keep_preconditioner(solver, keep, stat)
    type(cusk_solver), intent(in) :: solver
    logical, intent(in) :: keep
    integer, intent(out), optional :: stat
    call conclude(c_solver_keep_preconditioner(solver%handle, merge(1_c_int, 0_c_int, keep)), stat)
  end subroutine

  subroutine cusk_solver_set_up(solver, stat)
    type(cusk_solver), intent(in) :: solver
    integer, intent(out), optional :: stat
    call conclude(c_solver_set_up(solver%handle), stat)
  end subroutine

  subroutine solve(solver, b, x, stat)
    type(cusk_solver), intent(in) :: solver
    type(cusk_array), intent(in), target :: b, x
    integer, intent(out), optional :: stat
    call conclude(c_solver_solve(solver%handle, b, x), stat)
  end subroutine

  subroutine cusk_solver_get_report(solver, report, stat)
    type(cusk_solver), intent(in) :: solver
    type(cusk_report), intent(out) :: report
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    type(c_report), pointer :: kept
    real(c_double), pointer :: history(:)
    call conclude(c_solver_get_report(solver%handle, address), stat)
    if (.not. c_associated(address)) return
    call c_f_pointer(address, kept)
    report%converged = kept%converged /= 0
    report%iterations = kept%iterations
    report%relative_residual = kept%relative_residual
    report%setup_ms = kept%setup_ms
    report%solve_ms = kept%solve_ms
    report%condition_estimate = kept%condition_estimate
    report%normal_residual = kept%normal_residual
    report%error_estimate = kept%error_estimate
    report%limited_by_precision = kept%limited_by_precision /= 0
    call copy_text(kept%status, report%status)
    call copy_text(kept%method, report%method)
    call copy_text(kept%preconditioner, report%preconditioner)
    call copy_text(kept%reason, report%reason)
    call copy_text(kept%summary, report%summary)
    allocate (report%history(kept%history_size))
    if (kept%history_size == 0) return
    call c_f_pointer(kept%history, history, [kept%history_size])
    report%history(:) = history
  end subroutine

  subroutine cusk_solver_destroy(solver, stat)
    type(cusk_solver), intent(in) :: solver
    integer, intent(out), optional :: stat
    call conclude(c_solver_destroy(solver%handle), stat)
  end subroutine

  subroutine cusk_matrix_read(matrix, path, name, type, stat)
    type(cusk_matrix), intent(out) :: matrix
    character(*), intent(in) :: path
    character(*), intent(in), optional :: name
    integer(c_int), intent(in), optional :: type
    integer, intent(out), optional :: stat
    integer(c_int) :: chosen
    chosen = CUSK_FLOAT64
    if (present(type)) chosen = type
    call conclude(c_matrix_read(matrix%handle, to_c(path), to_c(name), chosen), stat)
  end subroutine

  subroutine cusk_matrix_write(matrix, path, name, stat)
    type(cusk_matrix), intent(in) :: matrix
    character(*), intent(in) :: path
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    call conclude(c_matrix_write(matrix%handle, to_c(path), to_c(name)), stat)
  end subroutine

  subroutine cusk_vector_read_size(size, path, name, stat)
    integer(c_int64_t), intent(out) :: size
    character(*), intent(in) :: path
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    call conclude(c_vector_read_size(size, to_c(path), to_c(name)), stat)
  end subroutine

  subroutine read_vector(vector, path, name, stat)
    type(cusk_array), intent(in), target :: vector
    character(*), intent(in) :: path
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    call conclude(c_vector_read(vector, to_c(path), to_c(name)), stat)
  end subroutine

  subroutine write_vector(vector, path, name, stat)
    type(cusk_array), intent(in), target :: vector
    character(*), intent(in) :: path
    character(*), intent(in), optional :: name
    integer, intent(out), optional :: stat
    call conclude(c_vector_write(vector, to_c(path), to_c(name)), stat)
  end subroutine
end module
