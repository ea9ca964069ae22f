# What `cmake --install`, the wheel and the Debian package hold. A wheel takes only `runtime`.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The library opens its plugins from its own folder.
set(library_folder ${CMAKE_INSTALL_LIBDIR}/voxphys)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
           OUTPUT_VARIABLE bin_to_lib)
get_property(plugins GLOBAL PROPERTY voxphys_plugins)
set_target_properties(voxphys ${plugins} PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(voxphys_cli PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib}/voxphys)
# Libraries from outside the system's folders, such as conda's, stay where they were found.
set_target_properties(voxphys voxphys_cli ${plugins} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS voxphys_cli ${plugins} RUNTIME COMPONENT runtime
        LIBRARY DESTINATION ${library_folder} COMPONENT runtime)
install(TARGETS voxphys EXPORT voxphys
        LIBRARY DESTINATION ${library_folder} COMPONENT runtime NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE COMPONENT development)
install(DIRECTORY docs/ examples TYPE DOC COMPONENT development PATTERN __pycache__ EXCLUDE)
install(FILES CHANGELOG.md TYPE DOC COMPONENT development)
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT development)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/voxphys)
write_basic_package_version_file(voxphys-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT voxphys NAMESPACE voxphys:: FILE voxphys-targets.cmake DESTINATION ${config_folder}
        COMPONENT development)
install(FILES cmake/voxphys-config.cmake ${PROJECT_BINARY_DIR}/voxphys-config-version.cmake
        DESTINATION ${config_folder} COMPONENT development)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The voxphys contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Physics straight from the scan: bone mechanics, blood flow, heat and electrostatics")
set(CPACK_PACKAGE_DESCRIPTION "The voxphys program, with its C++ library and headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-libopencl1, openmpi-bin, libfmt-dev")
include(CPack)
