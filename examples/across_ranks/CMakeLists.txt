cmake_minimum_required(VERSION 3.22)
project(across_ranks CXX)

find_package(cusk REQUIRED COMPONENTS distributed)
add_executable(poisson poisson.cpp)
target_link_libraries(poisson PRIVATE cusk::distributed)
