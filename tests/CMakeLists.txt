find_package(CLI11 REQUIRED)
find_package(GTest REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# The tests take longer to compile than to run.
add_compile_options(${cusk_light_optimization})

add_library(cusk_test_support STATIC)
cusk_sources(cusk_test_support SOURCES support/files.cpp support/main.cpp support/matrices.cpp
                                       sparse/samples.cpp)
target_include_directories(cusk_test_support PUBLIC .)
target_link_libraries(cusk_test_support PUBLIC cusk::sparse cusk_reference GTest::gtest)

# For tests of linalg's private stages.
add_library(cusk_linalg_parts INTERFACE)
target_link_libraries(cusk_linalg_parts INTERFACE cusk_linalg_internal fmt::fmt)
target_include_directories(cusk_linalg_parts INTERFACE ${PROJECT_SOURCE_DIR}/linalg/src)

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
    "A folder with matrices/, hdf5/ and the like; the tests of real files skip without it")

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
cusk_test(linalg LINK cusk::linalg cusk_linalg_parts
  SOURCES linalg/adjoint_test.cpp linalg/boundary_test.cpp linalg/failure_test.cpp
          linalg/interface_test.cpp linalg/least_squares_test.cpp linalg/methods_test.cpp
          linalg/named_options_test.cpp linalg/precond_test.cpp linalg/composite_test.cpp
          linalg/reuse_test.cpp linalg/singular_test.cpp
          linalg/changed_matrix_test.cpp linalg/fill_test.cpp linalg/symmetry_test.cpp
          linalg/field_split_test.cpp linalg/hints_test.cpp linalg/precond_adjoint_test.cpp)
add_library(cusk_factor_checks STATIC)
cusk_sources(cusk_factor_checks SOURCES factor/checks.cpp)
target_link_libraries(cusk_factor_checks PUBLIC cusk_test_support cusk::linalg)
cusk_test(factor LINK cusk_factor_checks cusk_linalg_parts
  SOURCES factor/bad_input_test.cpp factor/functions_test.cpp factor/spectra_test.cpp
          factor/systems_test.cpp factor/conditioning_test.cpp factor/workspace_test.cpp)
cusk_test(direct LINK cusk_factor_checks
  SOURCES direct/host_memory_test.cpp direct/ladder_test.cpp direct/large_lu_test.cpp
  direct/sparse_lu_test.cpp)
target_compile_definitions(direct_test PRIVATE CUSK_WITH_CUDSS=$<BOOL:${CUSK_WITH_CUDSS}>)
cusk_test(eigen LINK cusk_factor_checks
  SOURCES eigen/filter_test.cpp eigen/functions_test.cpp eigen/general_test.cpp
          eigen/hermitian_test.cpp eigen/memory_test.cpp eigen/rounding_test.cpp
          eigen/condition_test.cpp eigen/massless_test.cpp)
add_library(cusk_trials STATIC)
cusk_sources(cusk_trials SOURCES accuracy/eigenvalues.cpp accuracy/eigenvalues_problem.cpp
                                 accuracy/least_squares.cpp accuracy/linear_systems.cpp
                                 accuracy/problem.cpp)
target_include_directories(cusk_trials PUBLIC .)
target_link_libraries(cusk_trials PUBLIC cusk::linalg cusk_reference PRIVATE fmt::fmt)
cusk_test(accuracy LINK cusk_trials
  SOURCES accuracy/fits_test.cpp accuracy/property_test.cpp accuracy/systems_test.cpp)
# The trials' long form needs the reference, but no GPU, so it is built here.
add_executable(cusk-accuracy)
cusk_sources(cusk-accuracy SOURCES ../bench/accuracy.cpp)
target_link_libraries(cusk-accuracy PRIVATE cusk_trials CLI11::CLI11 fmt::fmt)
cusk_test(amg LINK cusk::linalg cusk_linalg_parts
  SOURCES amg/as_m_test.cpp amg/blocks_test.cpp amg/elements.cpp amg/meshes_test.cpp
          amg/solves_test.cpp amg/stages_test.cpp amg/upkeep_test.cpp)
cusk_test(coupled LINK cusk::linalg
  SOURCES amg/elements.cpp coupled/ams_test.cpp coupled/cpr_test.cpp coupled/property_test.cpp
          coupled/schur_test.cpp coupled/systems.cpp)
# Without FFTW, the CPU has only the refusal to test.
set(fft_devices cuda)
if(CUSK_FFTW)
  list(APPEND fft_devices cpu)
else()
  cusk_test(no_fftw DEVICES cpu LINK cusk::fft SOURCES fft/absent_test.cpp)
endif()
cusk_test(fft DEVICES ${fft_devices} LINK cusk::fft cusk_core_internal
  SOURCES fft/cosine_test.cpp fft/engine_input_test.cpp fft/fourier_test.cpp fft/helpers_test.cpp
          fft/plan_test.cpp)
target_include_directories(fft_test PRIVATE ${PROJECT_SOURCE_DIR}/fft/src)
cusk_test(random LINK cusk::random
  SOURCES random/distributions_test.cpp random/generator_test.cpp random/sampling_test.cpp)
cusk_test(io LINK cusk::io HDF5::HDF5
  SOURCES io/checkpoint_test.cpp io/formats_test.cpp io/hdf5_test.cpp io/read_test.cpp
          io/table_test.cpp io/write_test.cpp io/damage_test.cpp io/packing_test.cpp)
add_executable(checkpoint_writer)
cusk_sources(checkpoint_writer SOURCES io/checkpoint_writer.cpp)
target_link_libraries(checkpoint_writer PRIVATE cusk::io)
add_library(faulty_file_system MODULE)
cusk_sources(faulty_file_system SOURCES io/faulty_file_system.cpp)
set_target_properties(faulty_file_system PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(io_test checkpoint_writer)
cusk_test(durability LINK fmt::fmt cusk::io HDF5::HDF5 nlohmann_json::nlohmann_json
  SOURCES cli/output_test.cpp io/checkpoint_faults_test.cpp io/checkpoint_sharing_test.cpp)
add_dependencies(durability_test checkpoint_writer cusk_cli faulty_file_system)
cusk_test(data LINK cusk::io cusk::linalg SOURCES data/formats_test.cpp data/matrices_test.cpp)
cusk_test(cli LINK cusk::io cusk::linalg nlohmann_json::nlohmann_json
  SOURCES cli/cli_test.cpp cli/diagnostics_test.cpp cli/reading_test.cpp cli/symmetry_test.cpp)
cusk_test(c LINK cusk::c cusk::linalg cusk_linalg_internal fmt::fmt OpenMP::OpenMP_CXX
  SOURCES bindings/errors_test.cpp bindings/function_test.cpp bindings/matrix_test.cpp
          bindings/solver_test.cpp)
target_include_directories(c_test PRIVATE ${PROJECT_SOURCE_DIR}/bindings/c/src)
cusk_test(faults LINK cusk::c cusk::fft cusk::io cusk::linalg cusk::random
  SOURCES faults/allocation_test.cpp faults/endurance_test.cpp)
target_compile_definitions(faults_test PRIVATE CUSK_FFTW=$<BOOL:${CUSK_FFTW}>)
cusk_test(fork LINK cusk::fft cusk::io cusk::linalg OpenMP::OpenMP_CXX SOURCES faults/fork_test.cpp)
target_compile_definitions(fork_test PRIVATE CUSK_FFTW=$<BOOL:${CUSK_FFTW}>)
cusk_test(cgroup DEVICES cpu LINK cusk_core_internal ${CMAKE_DL_LIBS} SOURCES faults/cgroup_test.cpp)

cusk_test(release LINK cusk::fft cusk::io cusk::linalg cusk::random
  SOURCES release/accuracy_test.cpp
          release/arrays_test.cpp release/files_test.cpp release/io_test.cpp
          release/linalg_test.cpp release/random_test.cpp release/sparse_test.cpp
          $<$<BOOL:${CUSK_FFTW}>:release/fft_test.cpp>)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/release/files ${PROJECT_BINARY_DIR}/release_files SYMBOLIC)
add_executable(release_from_c release/from_c.c)
target_link_libraries(release_from_c PRIVATE cusk::c m)
target_compile_options(release_from_c PRIVATE -std=c99 -Wall -Wextra -Wpedantic
                                              $<$<BOOL:${CUSK_WERROR}>:-Werror>)
add_test(NAME release.from_c COMMAND release_from_c)

if(TARGET cusk::fortran)
  add_executable(fortran_test bindings/fortran_test.f90)
  target_link_libraries(fortran_test PRIVATE cusk::fortran)
  add_test(NAME fortran COMMAND fortran_test cpu)
  add_test(NAME fortran.stops COMMAND fortran_test stop)
  set_tests_properties(fortran.stops PROPERTIES PASS_REGULAR_EXPRESSION "did not converge.*STOP 1")
  if(CUSK_WITH_CUDA)
    add_executable(fortran_device_test bindings/fortran_device_test.f90)
    target_link_libraries(fortran_device_test PRIVATE cusk::fortran CUDA::cudart)
    add_test(NAME fortran.cuda COMMAND fortran_device_test)
    set_tests_properties(fortran.cuda PROPERTIES SKIP_RETURN_CODE 77 LABELS cuda)
  endif()
endif()

# The Python on the PATH may not be the one that the system's packages serve.
find_program(CUSK_PYTHON python3 HINTS /usr/bin DOC "A Python with h5py and SciPy")
add_test(NAME io.python COMMAND ${CUSK_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/io/round_trip.py
                                $<TARGET_FILE_DIR:cusk_cli>)
add_test(NAME io.repack COMMAND ${CUSK_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/io/repack.py
                                $<TARGET_FILE_DIR:cusk_cli>)
add_test(NAME io.damaged_headers
         COMMAND ${CUSK_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/io/damaged_headers.py
                 $<TARGET_FILE_DIR:cusk_cli>)
set_tests_properties(io.repack io.damaged_headers PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME example.cavity COMMAND ${CUSK_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/examples/cavity.py
                                     $<TARGET_FILE:cavity>)
set_tests_properties(io.python example.cavity PROPERTIES SKIP_RETURN_CODE 77)

if(TARGET cusk::c_mpi)
  add_subdirectory(distributed)
endif()

foreach(reader parsers hdf5)
  add_executable(fuzz_${reader} EXCLUDE_FROM_ALL)
  cusk_sources(fuzz_${reader} SOURCES fuzz/${reader}.cpp support/files.cpp)
  target_include_directories(fuzz_${reader} PRIVATE .)
  target_link_libraries(fuzz_${reader} PRIVATE cusk::io cusk_io_internal zip)
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
endforeach()

add_executable(static_objects)
cusk_sources(static_objects SOURCES cli/static_objects.cpp)
target_link_libraries(static_objects PRIVATE cusk::fft cusk::linalg)
target_compile_definitions(static_objects PRIVATE CUSK_FFTW=$<BOOL:${CUSK_FFTW}>)
add_dependencies(cli_test cusk_cli static_objects)

if(CUSK_WITH_CUDA)
  cusk_test(interop DEVICES cuda LINK cusk::fft cusk::io cusk::linalg cusk::random ${CMAKE_DL_LIBS}
    CUDA cuda/dense_test.cpp cuda/interop_test.cpp cuda/large_test.cpp cuda/other_threads_test.cpp
         cuda/slow_fill.cu cuda/user_code.cu)
  cusk_test(per_thread DEVICES cuda CUDA cuda/per_thread_test.cpp cuda/slow_fill.cu)
  target_compile_options(per_thread_test PRIVATE
                         $<$<COMPILE_LANGUAGE:CUDA>:--default-stream=per-thread>)
  add_subdirectory(stand_ins)

  cusk_test(kernels LINK cusk_dense_samples SOURCES dense/kernels_test.cpp)
  add_executable(cache_client)
  cusk_sources(cache_client SOURCES dense/cache_client.cpp)
  target_include_directories(cache_client PRIVATE .)
  target_link_libraries(cache_client PRIVATE cusk::dense cusk_dense_internal)
  add_dependencies(kernels_test cache_client)

  # Without its cache, the loader knows the toolkit as little as a fetched one.
  find_program(CUSK_LOADER ld.so)
  if(CUSK_LOADER)
    add_test(NAME unlisted_toolkit.kernels
             COMMAND ${CUSK_LOADER} --inhibit-cache $<TARGET_FILE:cache_client>)
    set_tests_properties(unlisted_toolkit.kernels PROPERTIES PASS_REGULAR_EXPRESSION "^compiled"
                         ENVIRONMENT "CUSK_CACHE_DIR=;LD_LIBRARY_PATH=")
    add_test(NAME unlisted_toolkit.cuda_program
             COMMAND ${CUSK_LOADER} --inhibit-cache --list $<TARGET_FILE:example_from_cuda>)
  endif()

  add_library(range_printer MODULE)
  cusk_sources(range_printer CUDA cli/range_printer.cpp)
  set_target_properties(range_printer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  add_dependencies(cli_test range_printer cache_client)
endif()

add_test(NAME package COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-packages.sh ${PROJECT_BINARY_DIR}
                              quick)
set_tests_properties(package PROPERTIES LABELS package)
