# A user's project: only CXX, and no C++ standard.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(cusk REQUIRED COMPONENTS dense linalg io)

add_executable(solve ../../examples/solve.cpp)
target_link_libraries(solve PRIVATE cusk::linalg cusk::io)

add_executable(heat ../../examples/heat.cpp)
target_link_libraries(heat PRIVATE cusk::dense)
