cusk_library(fortran_mpi "The solvers across ranks, for Fortran")
target_sources(cusk_fortran_mpi PRIVATE src/calls.f90 src/cusk_mpi.F90)
target_link_libraries(cusk_fortran_mpi PUBLIC cusk::c_mpi cusk::fortran)
cusk_fortran_modules(cusk_fortran_mpi)
