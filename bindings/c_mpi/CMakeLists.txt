cusk_module(c_mpi "The solvers across ranks, for C" FOR_C SOURCES src/calls.cpp src/from_fortran.cpp)
target_link_libraries(cusk_c_mpi PUBLIC cusk::c $<BUILD_INTERFACE:MPI::MPI_C>)
target_include_directories(cusk_c_mpi PRIVATE ../c/src)
