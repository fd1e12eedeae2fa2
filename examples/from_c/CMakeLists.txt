cmake_minimum_required(VERSION 3.22)
project(poisson LANGUAGES C)

find_package(cusk REQUIRED COMPONENTS c)
add_executable(poisson poisson.c)
target_link_libraries(poisson PRIVATE cusk::c)
