find_package(CLI11 REQUIRED)

add_executable(cusk-bench)
cusk_sources(cusk-bench SOURCES arrays.cpp main.cpp methods.cpp products.cpp solves.cpp sparse.cpp
                                timing.cpp vendor.cpp)
target_link_libraries(cusk-bench PRIVATE cusk::linalg CLI11::CLI11 fmt::fmt CUDA::cusparse CUDA::cudart)
set_target_properties(cusk-bench PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
