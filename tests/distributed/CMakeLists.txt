# Open MPI's settings for more ranks than cores, and for a container's root. Others ignore them.
set(environment
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMP_NUM_THREADS=1 CUSK_TEST_DATA=${CUSK_TEST_DATA} CUSK_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels)

# Open MPI leaks, in plugins that it unloads before a suppression could name them.
list(APPEND environment ASAN_OPTIONS=detect_leaks=0)

# A hang would be a fault too.
function(cusk_mpi_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77
                                          TIMEOUT 600 PROCESSORS 2)
endfunction()
set(on_ranks ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})

add_executable(mpi_tests)
cusk_sources(mpi_tests SOURCES c_test.cpp errors_test.cpp files_test.cpp matrix_test.cpp
                               meshes_test.cpp ../amg/elements.cpp multigrid_test.cpp pointers_test.cpp ranks.cpp solver_test.cpp
                               accuracy_test.cpp coupled_test.cpp ../coupled/systems.cpp
                               field_split_test.cpp symmetry_test.cpp)
target_link_libraries(mpi_tests PRIVATE cusk_test_support cusk::c_mpi cusk::distributed
                                        cusk_distributed_internal)
target_include_directories(mpi_tests PRIVATE ${PROJECT_SOURCE_DIR}/distributed/src)
foreach(device cpu cuda)
  cusk_mpi_test(distributed.${device} ${on_ranks} 4 $<TARGET_FILE:mpi_tests> ${device})
  set_tests_properties(distributed.${device} PROPERTIES LABELS ${device})
endforeach()
cusk_mpi_test(distributed.collective_sums ${CMAKE_COMMAND} -E env CUSK_MPI_ALLREDUCE=1 ${on_ranks} 4
              $<TARGET_FILE:mpi_tests> cpu --gtest_filter=Errors.*:*Solvers*)

if(CUSK_WITH_CUDA)
  add_executable(mpi_fake_gpus)
  cusk_sources(mpi_fake_gpus CUDA fake_gpus_test.cpp ranks.cpp)
  target_link_libraries(mpi_fake_gpus PRIVATE cusk_fake_cuda cusk_test_support cusk::distributed)
  target_include_directories(mpi_fake_gpus PRIVATE ${PROJECT_SOURCE_DIR}/distributed/src)
  cusk_mpi_test(distributed.fake_gpus ${on_ranks} 4 $<TARGET_FILE:mpi_fake_gpus>)
endif()

cusk_mpi_test(distributed.program ${CUSK_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/program.py
              $<TARGET_FILE_DIR:cusk_cli_mpi> ${on_ranks})
cusk_mpi_test(example.across_ranks ${on_ranks} 3 $<TARGET_FILE:mpi_example>)

add_executable(mpi_release)
cusk_sources(mpi_release SOURCES ../release/across_ranks.cpp)
target_link_libraries(mpi_release PRIVATE cusk::c_mpi cusk::distributed)
cusk_mpi_test(release.across_ranks ${on_ranks} 3 $<TARGET_FILE:mpi_release>)

if(TARGET cusk::fortran_mpi)
  find_package(MPI QUIET COMPONENTS Fortran)
endif()
if(TARGET MPI::MPI_Fortran)
  add_executable(mpi_fortran fortran_test.f90)
  target_link_libraries(mpi_fortran PRIVATE cusk::fortran_mpi MPI::MPI_Fortran)
  cusk_mpi_test(distributed.fortran ${on_ranks} 3 $<TARGET_FILE:mpi_fortran>)
endif()
