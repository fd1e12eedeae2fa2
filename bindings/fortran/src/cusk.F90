! The module that programs use. Its generic names gather one module for each type of scalar.

#define DESCRIBED(array, code) cusk_host_array(c_loc(array), size(array, kind=c_int64_t), code)

#define IS_REAL
module cusk_float32_arrays
#define SCALAR real(c_float)
#define SCALAR_CODE CUSK_FLOAT32
#include "native.inc"
end module

module cusk_float64_arrays
#define SCALAR real(c_double)
#define SCALAR_CODE CUSK_FLOAT64
#include "native.inc"
end module
#undef IS_REAL

module cusk_complex64_arrays
#define SCALAR complex(c_float_complex)
#define SCALAR_CODE CUSK_COMPLEX64
#include "native.inc"
end module

module cusk_complex128_arrays
#define SCALAR complex(c_double_complex)
#define SCALAR_CODE CUSK_COMPLEX128
#include "native.inc"
end module

module cusk
  use cusk_c_interface, only: cusk_array, cusk_matrix_info, CUSK_SUCCESS, CUSK_NOT_CONVERGED, &
      CUSK_ERROR_HANDLE, CUSK_ERROR_VALUE, CUSK_ERROR_SHAPE, CUSK_ERROR_INDEX, &
      CUSK_ERROR_OVERFLOW, CUSK_ERROR_DEVICE, CUSK_ERROR_OUT_OF_MEMORY, CUSK_ERROR_FILE, &
      CUSK_ERROR_FORMAT, CUSK_ERROR_LINALG, CUSK_ERROR_OTHER, CUSK_INT32, CUSK_INT64, &
      CUSK_FLOAT32, CUSK_FLOAT64, CUSK_COMPLEX64, CUSK_COMPLEX128
  use cusk_calls
  use cusk_float32_arrays
  use cusk_float64_arrays
  use cusk_complex64_arrays
  use cusk_complex128_arrays
  implicit none
end module
