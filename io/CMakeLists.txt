cusk_module(io
  DEPENDS sparse
  SOURCES
    src/files/mapped_file.cpp
    src/files/output_file.cpp
    src/matrix_market/header.cpp
    src/matrix_market/read.cpp
    src/matrix_market/scanner.cpp
    src/matrix_market/write.cpp)
