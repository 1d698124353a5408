# What `cmake --install` gives beside the libraries: headers, and what find_package(Heapling) reads.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Heapling)
write_basic_package_version_file(HeaplingConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(DIRECTORY src/heapling TYPE INCLUDE FILES_MATCHING PATTERN "*.h")
install(EXPORT Heapling NAMESPACE Heapling:: FILE Targets.cmake DESTINATION ${package_folder})
install(FILES cmake/HeaplingConfig.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/HeaplingConfigVersion.cmake
        DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)
