# Builds <path>.cpp against the given modules, and runs it as a test.
function(cusk_example path)
  cmake_path(GET path FILENAME name)
  add_executable(example_${name})
  cusk_sources(example_${name} SOURCES ${path}.cpp)
  target_link_libraries(example_${name} PRIVATE ${ARGN})
  add_test(NAME example.${name} COMMAND example_${name})
  set_tests_properties(example.${name} PROPERTIES ENVIRONMENT CUSK_CACHE_DIR=)
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../README.md)
file(READ ../README.md readme)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${readme}")
file(CONFIGURE OUTPUT readme.cpp CONTENT "@CMAKE_MATCH_1@" @ONLY)
cusk_example(${CMAKE_CURRENT_BINARY_DIR}/readme cusk::io cusk::linalg)

cusk_example(solve cusk::io cusk::linalg)
cusk_example(heat cusk::dense)
foreach(name assemble eddy_currents elasticity matrix_free pressure stokes vibration)
  cusk_example(${name} cusk::linalg)
endforeach()
cusk_example(monte_carlo cusk::dense cusk::io cusk::random)
if(CUSK_FFTW)
  cusk_example(spectral_poisson cusk::dense cusk::fft)
endif()

# These are projects of their own, which scripts/check-packages.sh builds against an install. Here
# they get the project's warnings and lint.
add_executable(cavity)
cusk_sources(cavity SOURCES cavity/flow.cpp cavity/main.cpp cavity/picture.cpp cavity/series.cpp)
target_link_libraries(cavity PRIVATE cusk::io cusk::linalg)

add_executable(example_from_c from_c/poisson.c)
target_link_libraries(example_from_c PRIVATE cusk::c)
target_compile_options(example_from_c PRIVATE -std=c99 -Wall -Wextra -Wpedantic
                                              $<$<BOOL:${CUSK_WERROR}>:-Werror>)
add_test(NAME example.from_c COMMAND example_from_c)

if(TARGET cusk::fortran)
  add_executable(example_from_fortran from_fortran/conduction.f90)
  target_link_libraries(example_from_fortran PRIVATE cusk::fortran)
  add_test(NAME example.from_fortran COMMAND example_from_fortran)
endif()

if(TARGET cusk::distributed)
  add_executable(mpi_example)
  cusk_sources(mpi_example SOURCES across_ranks/poisson.cpp)
  target_link_libraries(mpi_example PRIVATE cusk::distributed)
endif()

if(CUSK_WITH_CUDA)
  add_executable(example_from_cuda)
  cusk_sources(example_from_cuda CUDA from_cuda/reaction.cu)
  target_link_libraries(example_from_cuda PRIVATE cusk::linalg)
  add_test(NAME example.from_cuda COMMAND example_from_cuda)
  set_tests_properties(example.from_cuda PROPERTIES SKIP_RETURN_CODE 77 LABELS cuda)
endif()
