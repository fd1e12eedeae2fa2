find_package(OpenMP REQUIRED COMPONENTS CXX)

cusk_module(c "Sparse matrices and solvers, for C" FOR_C
  SOURCES
    src/arrays.cpp
    src/boundary.cpp
    src/$<IF:$<TARGET_EXISTS:cusk_io>,files,files_absent>.cpp
    src/function.cpp
    src/import.cpp
    src/masked_traps.cpp
    src/matrix.cpp
    src/solver.cpp
    src/solver_calls.cpp)
target_link_libraries(cusk_c PRIVATE OpenMP::OpenMP_CXX)
target_compile_definitions(cusk_c PRIVATE CUSK_VERSION="${PROJECT_VERSION}"
                                          CUSK_WITH_IO=$<TARGET_EXISTS:cusk_io>)
