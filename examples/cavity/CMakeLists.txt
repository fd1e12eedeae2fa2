cmake_minimum_required(VERSION 3.22)
project(cavity LANGUAGES CXX)

find_package(cusk REQUIRED COMPONENTS io linalg)
add_executable(cavity flow.cpp main.cpp picture.cpp series.cpp)
target_link_libraries(cavity PRIVATE cusk::io cusk::linalg)
