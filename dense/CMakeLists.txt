set(BLA_VENDOR OpenBLAS)
find_package(BLAS)
if(NOT BLAS_FOUND)
  message(FATAL_ERROR "cusk: the dense module needs OpenBLAS (Debian's libopenblas-dev)")
endif()

cusk_module(dense "Array expressions, reductions, sorting and products"
  SOURCES
    src/arrays/axes.cpp
    src/arrays/creation.cpp
    src/arrays/differences.cpp
    src/arrays/rearrange.cpp
    src/arrays/views.cpp
    src/cpu/interpreter.cpp
    src/cpu/operation_loops.cpp
    src/cpu/run.cpp
    src/cpu/transfer_loops.cpp
    src/expression/apply.cpp
    src/expression/deferred.cpp
    src/expression/evaluate.cpp
    src/expression/pass.cpp
    src/expression/term.cpp
    src/gpu/disk_cache.cpp
    src/indexing/indexing.cpp
    src/indexing/places.cpp
    src/indexing/selected.cpp
    src/order/counting.cpp
    src/order/sort.cpp
    src/products/einsum.cpp
    src/products/gemm_cpu.cpp
    src/products/matmul.cpp
    src/products/products.cpp
    src/products/subscripts.cpp
    src/reduce/norm.cpp
    src/reduce/reduce.cpp
    src/user/dlpack.cpp
    src/user/elementwise_kernel.cpp
    src/user/raw_kernel.cpp
  KERNELS
    src/indexing/scatter_kernels.cpp
    src/reduce/scan_kernels.cpp
  CUDA
    src/gpu/compiler.cpp
    src/gpu/run.cpp
    src/gpu/source.cpp
    src/gpu/variant.cpp
    src/order/sort_keys.cu
    src/products/blas_handle.cpp
    src/products/gemm_gpu.cpp
    src/user/raw_source.cpp)
target_link_libraries(cusk_dense PRIVATE BLAS::BLAS)
# A fused multiply-add would round otherwise than NumPy and the run-time kernels do.
target_compile_options(cusk_dense PRIVATE
                       "$<$<COMPILE_LANGUAGE:CXX>:-fopenmp-simd;-ffp-contract=off;-fno-math-errno>")

if(CUSK_WITH_CUDA)
  target_link_libraries(cusk_dense PRIVATE CUDA::nvrtc CUDA::cublas)

  # The headers of run-time kernels go into the library as text.
  file(GLOB headers CONFIGURE_DEPENDS src/portable/*.hpp src/gpu/*.cuh)
  list(APPEND headers ${CMAKE_CURRENT_SOURCE_DIR}/include/cusk/dense/strided_view.hpp)
  foreach(header IN LISTS headers)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${header})
    string(REGEX REPLACE "^(src|include)/" "" name ${name})
    file(READ ${header} text)
    string(APPEND embedded_names "\"${name}\", ")
    string(APPEND embedded_texts "R\"embedded(${text})embedded\", ")
  endforeach()
  string(SHA256 embedded_digest "${embedded_texts}")
  configure_file(src/gpu/embedded.hpp.in generated/gpu/embedded.hpp @ONLY)
  target_include_directories(cusk_dense SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endif()
