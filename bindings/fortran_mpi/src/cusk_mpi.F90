! The module that MPI programs use: all of `cusk`, and the calls that take a communicator.

#define DESCRIBED(array, code) cusk_host_array(c_loc(array), size(array, kind=c_int64_t), code)

module cusk_mpi_float32_arrays
#define SCALAR real(c_float)
#define SCALAR_CODE CUSK_FLOAT32
#include "native.inc"
end module

module cusk_mpi_float64_arrays
#define SCALAR real(c_double)
#define SCALAR_CODE CUSK_FLOAT64
#include "native.inc"
end module

module cusk_mpi_complex64_arrays
#define SCALAR complex(c_float_complex)
#define SCALAR_CODE CUSK_COMPLEX64
#include "native.inc"
end module

module cusk_mpi_complex128_arrays
#define SCALAR complex(c_double_complex)
#define SCALAR_CODE CUSK_COMPLEX128
#include "native.inc"
end module

module cusk_mpi
  use cusk
  use cusk_mpi_calls
  use cusk_mpi_float32_arrays
  use cusk_mpi_float64_arrays
  use cusk_mpi_complex64_arrays
  use cusk_mpi_complex128_arrays
  implicit none
end module
