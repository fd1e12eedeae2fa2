# Installs the files behind find_package(cusk).

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cusk)
configure_package_config_file(cmake/cuskConfig.cmake.in cuskConfig.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(cuskConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT cuskTargets NAMESPACE cusk:: DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/cuskConfig.cmake ${PROJECT_BINARY_DIR}/cuskConfigVersion.cmake
        DESTINATION ${package_folder})
