cmake_minimum_required(VERSION 3.22)
project(conduction LANGUAGES Fortran)

find_package(cusk REQUIRED COMPONENTS fortran)
add_executable(conduction conduction.f90)
target_link_libraries(conduction PRIVATE cusk::fortran)
