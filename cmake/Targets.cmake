# How cusk's libraries and programs are compiled, linked and installed.

# Adds sources and the project's compiler settings to a target.
#   SOURCES  host code
#   KERNELS  host/device functors: compiled by nvcc for both back ends, or as C++ for the CPU alone
#   CUDA     code that only a CUDA build has
function(cusk_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;KERNELS;CUDA")
  set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\.")
    # g++ 12 reports overlaps that cannot happen in std::string's concatenation.
    list(APPEND warnings -Wno-restrict)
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

# Defines the library cusk::<name> from the current folder. DEPENDS lists the modules below it;
# the other arguments go to cusk_sources. Headers in include/ are installed. Those in internal/
# serve the modules above and the tests, through the target cusk_<name>_internal.
function(cusk_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DEPENDS;SOURCES;KERNELS;CUDA")
  set(target cusk_${name})
  add_library(${target} SHARED)
  add_library(cusk::${name} ALIAS ${target})
  cusk_sources(${target} SOURCES ${arg_SOURCES} KERNELS ${arg_KERNELS} CUDA ${arg_CUDA})

  add_library(${target}_internal INTERFACE)
  target_include_directories(${target}_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/internal)
  foreach(dependency IN LISTS arg_DEPENDS)
    target_link_libraries(${target} PUBLIC cusk::${dependency})
    target_link_libraries(${target}_internal INTERFACE cusk_${dependency}_internal)
  endforeach()
  target_link_libraries(${target} PRIVATE ${target}_internal fmt::fmt)
  target_include_directories(${target} PRIVATE src
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_options(${target} PRIVATE LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR})

  cusk_install_rpath(${target} ${CMAKE_INSTALL_FULL_LIBDIR})
  install(TARGETS ${target} EXPORT cuskTargets)
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()
