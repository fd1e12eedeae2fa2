cusk_module(fft "Fourier, cosine and sine transforms"
  SOURCES
    src/arrays/request.cpp
    src/arrays/workspace.cpp
    src/cosine/cosine.cpp
    src/engine/cache.cpp
    src/engine/$<IF:$<BOOL:${CUSK_FFTW}>,fftw,fftw_absent>.cpp
    src/fourier/fourier.cpp
    src/fourier/plan.cpp
    src/fourier/schedule.cpp
    src/helpers/convolve.cpp
    src/helpers/lengths.cpp
    src/helpers/shift.cpp
  KERNELS
    src/arrays/pointwise_kernels.cpp
    src/cosine/extended_kernels.cpp
    src/cosine/reordered_kernels.cpp
    src/fourier/hermitian_kernels.cpp
  CUDA
    src/engine/cufft.cpp)
if(CUSK_WITH_CUDA)
  target_link_libraries(cusk_fft PRIVATE CUDA::cufft)
endif()

if(CUSK_FFTW)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  find_path(CUSK_FFTW_INCLUDE fftw3.h)
  foreach(name fftw3_omp fftw3f_omp fftw3 fftw3f)
    find_library(CUSK_LIBRARY_${name} ${name})
    if(NOT CUSK_FFTW_INCLUDE OR NOT CUSK_LIBRARY_${name})
      message(FATAL_ERROR "cusk: the CPU's transforms need FFTW's header and lib${name} (Debian's "
                          "libfftw3-dev); -DCUSK_FFTW=OFF leaves them out")
    endif()
    target_link_libraries(cusk_fft PRIVATE ${CUSK_LIBRARY_${name}})
  endforeach()
  target_include_directories(cusk_fft SYSTEM PRIVATE ${CUSK_FFTW_INCLUDE})
  target_link_libraries(cusk_fft PRIVATE OpenMP::OpenMP_CXX)
endif()
