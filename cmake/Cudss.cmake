# Looks for NVIDIA's cuDSS, which is optional. Sets CUSK_WITH_CUDSS and, if it is on,
# CUSK_CUDSS_HEADERS and CUSK_CUDSS_LIBRARY.

set(CUSK_CUDSS AUTO CACHE STRING "Factor sparse matrices on the GPU with cuDSS: AUTO, ON or OFF")
set_property(CACHE CUSK_CUDSS PROPERTY STRINGS AUTO ON OFF)
set(CUSK_CUDSS_ROOT "" CACHE PATH "The folder with cuDSS's include/ and lib/")
string(TOUPPER "${CUSK_CUDSS}" request)
if(NOT request MATCHES "^(AUTO|ON|OFF)$")
  message(FATAL_ERROR "CUSK_CUDSS is '${CUSK_CUDSS}'; it must be AUTO, ON or OFF")
endif()

set(CUSK_WITH_CUDSS OFF CACHE INTERNAL "")
if(request STREQUAL "OFF" OR (request STREQUAL "AUTO" AND NOT CUSK_WITH_CUDA))
  return()
endif()

set(roots ${CUSK_CUDSS_ROOT} ${CUDAToolkit_LIBRARY_ROOT} $ENV{CONDA_PREFIX})
find_path(CUSK_CUDSS_HEADERS cudss.h HINTS ${roots} PATH_SUFFIXES include libcudss/13 NO_CACHE)
# PyPI's package has only the numbered file.
find_library(CUSK_CUDSS_LIBRARY NAMES cudss libcudss.so.0 NAMES_PER_DIR HINTS ${roots}
             PATH_SUFFIXES lib lib64 libcudss/13 NO_CACHE)

set(problem "")
if(NOT CUSK_WITH_CUDA)
  set(problem "this build has no CUDA")
elseif(NOT CUSK_CUDSS_HEADERS OR NOT CUSK_CUDSS_LIBRARY)
  set(problem "it was not found; name its folder with -DCUSK_CUDSS_ROOT=")
else()
  file(STRINGS ${CUSK_CUDSS_HEADERS}/cudss.h version REGEX "^#define CUDSS_VERSION_M..OR ")
  string(REGEX MATCHALL "[0-9]+" version "${version}")
  list(JOIN version . version)
  if(NOT version STREQUAL "0.7")
    set(problem "${CUSK_CUDSS_HEADERS} has version ${version}, and cusk takes 0.7")
  endif()
endif()

if(NOT problem)
  set(CUSK_WITH_CUDSS ON CACHE INTERNAL "")
  message(STATUS "cusk: cuDSS ${version}, from ${CUSK_CUDSS_LIBRARY}")
elseif(request STREQUAL "ON")
  message(FATAL_ERROR "cusk: cuDSS cannot be used: ${problem}")
else()
  message(STATUS "cusk: sparse factors stay on the host, without cuDSS: ${problem}")
endif()
