cusk_library(fortran "Sparse matrices and solvers, for Fortran")
target_sources(cusk_fortran PRIVATE src/c_interface.f90 src/calls.f90 src/conversions.f90 src/cusk.F90)
target_link_libraries(cusk_fortran PUBLIC cusk::c)
cusk_fortran_modules(cusk_fortran)
