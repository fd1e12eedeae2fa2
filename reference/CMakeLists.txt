# The oracle of the tests. It links none of cusk's modules, so it cannot share their faults.
find_package(Eigen3 REQUIRED NO_MODULE)

add_library(cusk_reference STATIC)
cusk_sources(cusk_reference SOURCES src/array.cpp src/dense.cpp src/eigenvalues.cpp src/elements.cpp
             src/exact.cpp src/factorizations.cpp src/fourier.cpp src/gallery.cpp src/linalg.cpp
             src/lines.cpp
             src/matrix_market.cpp src/multigrid.cpp src/preconditioners.cpp src/random.cpp
             src/sparse.cpp src/sparse_algebra.cpp)
target_include_directories(cusk_reference PUBLIC include)
target_link_libraries(cusk_reference PRIVATE Eigen3::Eigen)
