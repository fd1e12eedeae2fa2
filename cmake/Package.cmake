# Installs the files behind find_package(cusk), and describes the archives that cpack makes.

set(cusk_dependency_table "")
foreach(module IN LISTS cusk_modules)
  list(JOIN cusk_below_${module} " " below)
  string(APPEND cusk_dependency_table "  set(below_${module} ${below})\n")
endforeach()
configure_file(cmake/cuskConfig.cmake.in cuskConfig.cmake @ONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(cuskConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/cuskConfig.cmake ${PROJECT_BINARY_DIR}/cuskConfigVersion.cmake
        DESTINATION ${cusk_package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_VENDOR "The cusk project")
  set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
  set(CPACK_PACKAGE_DESCRIPTION "The modules ${cusk_listing}, with their headers.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
