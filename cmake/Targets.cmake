# How cusk's libraries and programs are compiled, linked and installed.

# Replaces the files in the list with ones that include them: one for each folder, or one for all.
# Most of a file's time goes to its headers, which nvcc parses three times. CMake's own unity builds
# take no CUDA before 3.31.
function(cusk_unite list prefix by_folder)
  set(united "")
  set(names "")
  list(LENGTH ${list} count)
  foreach(file IN LISTS ${list})
    # A lone file, a .cu file or a generator expression stays as it is.
    if(count EQUAL 1 OR NOT file MATCHES "^(src/)?(([a-z0-9_]+)/)?[a-z0-9_/]+\\.cpp$")
      list(APPEND united ${file})
      continue()
    endif()
    set(name ${prefix}.cpp)
    if(by_folder AND CMAKE_MATCH_3)
      set(name ${prefix}_${CMAKE_MATCH_3}.cpp)
    endif()
    list(APPEND names ${name})
    string(APPEND text_of_${name}
           "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${file}\"\n#undef CUSK_INSTANTIATE\n")
  endforeach()
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    file(CONFIGURE OUTPUT unity/${name} CONTENT "${text_of_${name}}")
    list(APPEND united ${CMAKE_CURRENT_BINARY_DIR}/unity/${name})
  endforeach()
  set(${list} ${united} PARENT_SCOPE)
endfunction()

# For host code that only directs kernels and libraries. It compiles in less than half the time.
set(cusk_light_optimization "$<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O1>")

# Adds sources and the project's compiler settings to a target.
#   SOURCES  host code
#   KERNELS  host/device functors: compiled by nvcc for both back ends, or as C++ for the CPU alone
#   CUDA     code that only a CUDA build has
#   UNITE    compiles the host code as one file, and each folder's KERNELS as one
#   UNITE_BY_FOLDER  also keeps the host code of each folder apart
function(cusk_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "UNITE;UNITE_BY_FOLDER" "" "SOURCES;KERNELS;CUDA")
  if(CUSK_UNITY AND (arg_UNITE OR arg_UNITE_BY_FOLDER))
    cusk_unite(arg_SOURCES ${target} ${arg_UNITE_BY_FOLDER})
    cusk_unite(arg_KERNELS ${target}_kernels TRUE)
    cusk_unite(arg_CUDA ${target}_cuda FALSE)
  endif()
  set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
    # g++ 12 reports overlaps that cannot happen in std::string's concatenation.
    list(APPEND warnings -Wno-restrict)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    # `omp simd` is on loops for every type and function, and not all of those can be vectorized.
    # libstdc++ 12's stable_sort calls a function that it deprecates.
    list(APPEND warnings -Wno-pass-failed -Wno-deprecated-declarations)
  endif()
  if(CUSK_WERROR)
    list(APPEND warnings -Werror)
  endif()
  target_sources(${target} PRIVATE ${arg_SOURCES} ${arg_KERNELS})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
  target_compile_definitions(${target} PRIVATE CUSK_WITH_CUDA=$<BOOL:${CUSK_WITH_CUDA}>)
  if(CUSK_WITH_CUDA AND (arg_KERNELS OR arg_CUDA))
    target_sources(${target} PRIVATE ${arg_CUDA})
    set_source_files_properties(${arg_KERNELS} PROPERTIES LANGUAGE CUDA)
    # A host function called from device code is only a warning, and the kernel then does nothing.
    target_compile_options(${target} PRIVATE
                           "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;-Werror=all-warnings>")
    target_link_libraries(${target} PRIVATE CUDA::cudart)
    # Where it links as CUDA, CMake takes for granted that the loader knows the toolkit.
    set_property(TARGET ${target} APPEND PROPERTY BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
  endif()
endfunction()

# Lets an installed target find cusk's libraries, and the vendors', with no environment variable.
function(cusk_install_rpath target destination)
  file(RELATIVE_PATH to_libraries ${destination} ${CMAKE_INSTALL_FULL_LIBDIR})
  set(rpath "$ORIGIN/${to_libraries}")
  if(CUSK_WITH_CUDA)
    list(APPEND rpath ${CUDAToolkit_LIBRARY_DIR})
  endif()
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "${rpath}"
                        INSTALL_RPATH_USE_LINK_PATH ON BUILD_RPATH_USE_ORIGIN ON)
endfunction()

# Defines the library cusk::<name>, which is exported once the current folder has added its links.
function(cusk_library name description)
  set(target cusk_${name})
  add_library(${target})
  add_library(cusk::${name} ALIAS ${target})
  # clang leaves a sanitizer's run time to the program.
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR} POSITION_INDEPENDENT_CODE ON)
  cusk_install_rpath(${target} ${CMAKE_INSTALL_FULL_LIBDIR})
  cmake_language(EVAL CODE "cmake_language(DEFER CALL cusk_export ${name} [[${description}]])")
endfunction()

# A library of C++ from the current folder; the lists of files go to cusk_sources. Headers in
# include/ are installed. Those in internal/ serve the modules above and the tests, through the
# target cusk_<name>_internal. With FOR_C, its users see no C++.
function(cusk_module name description)
  cmake_parse_arguments(PARSE_ARGV 2 arg "FOR_C" "" "SOURCES;KERNELS;CUDA")
  set(target cusk_${name})
  cusk_library(${name} "${description}")
  cusk_sources(${target} UNITE ${arg_UNPARSED_ARGUMENTS}
               SOURCES ${arg_SOURCES} KERNELS ${arg_KERNELS} CUDA ${arg_CUDA})
  set(scope PUBLIC)
  if(arg_FOR_C)
    set(scope PRIVATE)
    set_property(TARGET ${target} PROPERTY INTERFACE_COMPILE_FEATURES)
  endif()

  add_library(${target}_internal INTERFACE)
  target_include_directories(${target}_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/internal)
  foreach(dependency IN LISTS cusk_below_${name})
    target_link_libraries(${target} ${scope} cusk::${dependency})
    target_link_libraries(${target}_internal INTERFACE cusk_${dependency}_internal)
  endforeach()
  target_link_libraries(${target} PRIVATE ${target}_internal fmt::fmt)
  target_include_directories(${target} PRIVATE src
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()

# Gives a Fortran library its warnings, and installs its .mod files.
function(cusk_fortran_modules target)
  if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} PRIVATE -std=f2008 -Wall -Wextra
                                                $<$<BOOL:${CUSK_WERROR}>:-Werror>)
  endif()

  set(built ${CMAKE_CURRENT_BINARY_DIR}/modules)
  set(installed ${CMAKE_INSTALL_INCLUDEDIR}/cusk/fortran)
  set_target_properties(${target} PROPERTIES Fortran_MODULE_DIRECTORY ${built})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${built}>
                                                 $<INSTALL_INTERFACE:${installed}>)
  install(DIRECTORY ${built}/ DESTINATION ${installed})
endfunction()
