find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_compile_options(${cusk_light_optimization})

add_library(cusk_cli_parts OBJECT)
cusk_sources(cusk_cli_parts UNITE
  SOURCES command_line.cpp hints.cpp location.cpp operand.cpp output.cpp plot.cpp reading.cpp
          results.cpp solve_input.cpp solve_output.cpp)
target_include_directories(cusk_cli_parts PUBLIC .)
target_link_libraries(cusk_cli_parts PUBLIC cusk::io cusk::linalg CLI11::CLI11 fmt::fmt
                      nlohmann_json::nlohmann_json cusk_io_internal)
target_compile_definitions(cusk_cli_parts PUBLIC CUSK_VERSION="${PROJECT_VERSION}")
target_link_libraries(cusk_cli_parts PUBLIC cusk_linalg_internal)

function(cusk_program target name)
  add_executable(${target})
  cusk_sources(${target} UNITE SOURCES ${ARGN})
  target_link_libraries(${target} PRIVATE cusk_cli_parts)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  cusk_install_rpath(${target} ${CMAKE_INSTALL_FULL_BINDIR})
  install(TARGETS ${target})
endfunction()

cusk_program(cusk_cli cusk convert.cpp devices.cpp eigs.cpp info.cpp main.cpp solve.cpp spy.cpp)
if("distributed" IN_LIST cusk_modules)
  cusk_program(cusk_cli_mpi cusk-mpi mpi/main.cpp mpi/solve.cpp)
  target_link_libraries(cusk_cli_mpi PRIVATE cusk::distributed)
endif()
