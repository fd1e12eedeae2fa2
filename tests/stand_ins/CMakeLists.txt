# Stand-ins for GPUs that are not at hand.

add_library(cusk_fake_cuda OBJECT)
cusk_sources(cusk_fake_cuda CUDA fake_cuda.cpp)
cusk_test(fake_gpus DEVICES cpu LINK cusk_fake_cuda cusk::linalg ${CMAKE_DL_LIBS}
  CUDA fake_gpus_test.cpp)

add_library(per_thread_c MODULE per_thread_caller.c)
target_link_libraries(per_thread_c PRIVATE cusk::c)
add_library(per_thread_cpp MODULE)
cusk_sources(per_thread_cpp SOURCES per_thread_caller.cpp)
target_link_libraries(per_thread_cpp PRIVATE cusk::core)
add_dependencies(fake_gpus_test per_thread_c per_thread_cpp)

add_library(other_gpu MODULE)
cusk_sources(other_gpu CUDA other_gpu.cpp)
target_link_libraries(other_gpu PRIVATE ${CMAKE_DL_LIBS})
foreach(test core kernels)
  add_test(NAME other_gpu.${test} COMMAND ${test}_test cuda)
  set_tests_properties(other_gpu.${test} PROPERTIES SKIP_RETURN_CODE 77 LABELS cuda
                       ENVIRONMENT "LD_PRELOAD=$<TARGET_FILE:other_gpu>;CUSK_CACHE_DIR=")
endforeach()

set_target_properties(per_thread_c per_thread_cpp other_gpu PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
