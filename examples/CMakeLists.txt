add_executable(example_solve)
cusk_sources(example_solve SOURCES solve.cpp)
target_link_libraries(example_solve PRIVATE cusk::io cusk::linalg)
add_test(NAME example.solve COMMAND example_solve)
