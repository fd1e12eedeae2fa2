cusk_library(fortran "Sparse matrices and solvers, for Fortran")
target_sources(cusk_fortran PRIVATE src/c_interface.f90 src/calls.f90 src/cusk.F90)
target_link_libraries(cusk_fortran PUBLIC cusk::c)
if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  target_compile_options(cusk_fortran PRIVATE -std=f2008 -Wall -Wextra
                                              $<$<BOOL:${CUSK_WERROR}>:-Werror>)
endif()

set(built ${CMAKE_CURRENT_BINARY_DIR}/modules)
set(installed ${CMAKE_INSTALL_INCLUDEDIR}/cusk/fortran)
set_target_properties(cusk_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${built})
target_include_directories(cusk_fortran PUBLIC $<BUILD_INTERFACE:${built}>
                                               $<INSTALL_INTERFACE:${installed}>)
install(DIRECTORY ${built}/ DESTINATION ${installed})
