cusk_module(distributed "The solvers across GPUs and nodes, on MPI"
  SOURCES
    src/files/load.cpp
    src/files/save.cpp
    src/matrix/matrix.cpp
    src/matrix/state.cpp
    src/ranks/channel.cpp
    src/ranks/communicator.cpp
    src/ranks/failure.cpp
    src/ranks/placement.cpp
  CUDA
    src/ranks/staging.cpp)
# An install finds MPI again, for the languages of the user's project.
target_link_libraries(cusk_distributed PUBLIC $<BUILD_INTERFACE:MPI::MPI_C>)
# mpi.h would otherwise bring in MPI's old C++ classes, and the need for their library.
target_compile_definitions(cusk_distributed PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
