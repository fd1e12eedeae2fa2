find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(cusk_test_support STATIC)
cusk_sources(cusk_test_support SOURCES support/files.cpp support/main.cpp support/matrices.cpp
                                       sparse/samples.cpp)
target_include_directories(cusk_test_support PUBLIC .)
target_link_libraries(cusk_test_support PUBLIC cusk::sparse cusk_reference GTest::gtest)

# Defines the program <name>_test, which ctest runs once for each of DEVICES (both by default).
function(cusk_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK;DEVICES;SOURCES;KERNELS;CUDA")
  add_executable(${name}_test)
  cusk_sources(${name}_test SOURCES ${arg_SOURCES} KERNELS ${arg_KERNELS} CUDA ${arg_CUDA})
  target_link_libraries(${name}_test PRIVATE cusk_test_support ${arg_LINK})
  if(NOT arg_DEVICES)
    set(arg_DEVICES cpu cuda)
  endif()
  foreach(device IN LISTS arg_DEVICES)
    add_test(NAME ${name}.${device} COMMAND ${name}_test ${device})
    set_tests_properties(${name}.${device} PROPERTIES SKIP_RETURN_CODE 77 LABELS ${device}
      ENVIRONMENT "CUSK_TEST_DATA=${CUSK_TEST_DATA};CUSK_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels")
  endforeach()
endfunction()

set(CUSK_TEST_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "A folder with matrices/ and mtx-forms/; the tests of real files skip without it")

cusk_test(core LINK cusk_core_internal
  SOURCES core/array_test.cpp core/assign_test.cpp core/graph_test.cpp core/memory_test.cpp
          core/primitives_test.cpp core/print_test.cpp core/runtime_test.cpp core/views_test.cpp
  KERNELS core/sample_kernels.cpp)
add_library(cusk_dense_samples STATIC)
cusk_sources(cusk_dense_samples SOURCES dense/samples.cpp)
target_link_libraries(cusk_dense_samples PUBLIC cusk_test_support cusk::dense cusk_dense_internal)
cusk_test(dense LINK cusk_dense_samples
  SOURCES dense/dlpack_test.cpp dense/elementwise_test.cpp dense/expression_test.cpp
          dense/indexing_test.cpp dense/products_test.cpp dense/reduction_test.cpp
          dense/shapes_test.cpp dense/sorting_test.cpp dense/user_kernels_test.cpp)
add_test(NAME dense.misuse COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dense/misuse.sh
                                   ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR})
cusk_test(sparse LINK cusk_sparse_internal
  SOURCES sparse/algebra_test.cpp sparse/assembly_test.cpp sparse/construct_test.cpp
          sparse/convert_test.cpp sparse/formats_test.cpp sparse/gallery_test.cpp
          sparse/graphs_test.cpp sparse/product_test.cpp sparse/spgemm_test.cpp
          sparse/triangular_test.cpp)
cusk_test(linalg LINK cusk::linalg
  SOURCES linalg/boundary_test.cpp linalg/failure_test.cpp linalg/interface_test.cpp
          linalg/least_squares_test.cpp linalg/methods_test.cpp linalg/precond_test.cpp
          linalg/reuse_test.cpp linalg/singular_test.cpp)
cusk_test(io LINK cusk::io SOURCES io/read_test.cpp io/write_test.cpp)
cusk_test(data LINK cusk::io cusk::linalg SOURCES data/real_files_test.cpp)
cusk_test(cli LINK cusk::io nlohmann_json::nlohmann_json SOURCES cli/cli_test.cpp)

add_executable(static_objects)
cusk_sources(static_objects SOURCES cli/static_objects.cpp)
target_link_libraries(static_objects PRIVATE cusk::linalg)
add_dependencies(cli_test cusk_cli static_objects)

if(CUSK_WITH_CUDA)
  cusk_test(interop DEVICES cuda LINK cusk::io cusk::linalg
    CUDA cuda/dense_test.cpp cuda/interop_test.cpp cuda/large_test.cpp cuda/user_code.cu)

  cusk_test(kernels LINK cusk_dense_samples SOURCES dense/kernels_test.cpp)
  add_executable(cache_client)
  cusk_sources(cache_client SOURCES dense/cache_client.cpp)
  target_include_directories(cache_client PRIVATE .)
  target_link_libraries(cache_client PRIVATE cusk::dense cusk_dense_internal)
  add_dependencies(kernels_test cache_client)
endif()

add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check.sh ${PROJECT_BINARY_DIR}
                              ${CMAKE_COMMAND} ${CMAKE_CXX_COMPILER})
set_tests_properties(package PROPERTIES LABELS package)
