find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(cusk_cli)
cusk_sources(cusk_cli SOURCES convert.cpp devices.cpp eigs.cpp info.cpp location.cpp main.cpp
                              operand.cpp output.cpp plot.cpp results.cpp solve.cpp spy.cpp)
target_link_libraries(cusk_cli PRIVATE cusk::io cusk::linalg CLI11::CLI11 fmt::fmt
                      nlohmann_json::nlohmann_json)
target_compile_definitions(cusk_cli PRIVATE CUSK_VERSION="${PROJECT_VERSION}")
set_target_properties(cusk_cli PROPERTIES OUTPUT_NAME cusk)
cusk_install_rpath(cusk_cli ${CMAKE_INSTALL_FULL_BINDIR})
install(TARGETS cusk_cli)
