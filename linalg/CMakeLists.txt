cusk_module(linalg
  DEPENDS dense sparse
  SOURCES
    src/krylov/cg.cpp
    src/operator/linear_operator.cpp
    src/solver/diagnosis.cpp
    src/solver/names.cpp
    src/solver/refinement.cpp
    src/solver/report.cpp
    src/solver/setup.cpp
    src/solver/solver.cpp
  KERNELS
    src/krylov/cg_kernels.cpp
    src/operator/vector_kernels.cpp
    src/precond/jacobi_kernels.cpp)
