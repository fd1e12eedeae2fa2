cusk_module(distributed "The solvers across GPUs and nodes, on MPI"
  SOURCES
    src/files/load.cpp
    src/files/save.cpp
    src/halo/halo.cpp
    src/halo/parts.cpp
    src/halo/shipping.cpp
    src/matrix/matrix.cpp
    src/matrix/operator.cpp
    src/matrix/state.cpp
    src/multigrid/gathered.cpp
    src/multigrid/other_ranks.cpp
    src/multigrid/spread_cycle.cpp
    src/multigrid/spread_multigrid.cpp
    src/multigrid/spread_transfer.cpp
    src/ranks/channel.cpp
    src/ranks/communicator.cpp
    src/ranks/failure.cpp
    src/ranks/placement.cpp
  KERNELS
    src/halo/border_kernels.cpp
    src/halo/numbering_kernels.cpp
    src/multigrid/cut_links_kernels.cpp
    src/multigrid/patch_kernels.cpp
  CUDA
    src/ranks/staging.cpp)
# An install finds MPI again, for the languages of the user's project.
target_link_libraries(cusk_distributed PUBLIC $<BUILD_INTERFACE:MPI::MPI_C>)
# mpi.h would otherwise bring in MPI's old C++ classes, and the need for their library.
target_compile_definitions(cusk_distributed PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
