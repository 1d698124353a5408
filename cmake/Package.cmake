# What `cmake --install` gives beside the libraries: headers, and what find_package(Heapling) reads.
# CPack packs the same.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Heapling)
write_basic_package_version_file(HeaplingConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(DIRECTORY include/heapling TYPE INCLUDE)
install(EXPORT Heapling NAMESPACE Heapling:: FILE Targets.cmake DESTINATION ${package_folder})
install(FILES cmake/HeaplingConfig.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/HeaplingConfigVersion.cmake
        DESTINATION ${package_folder})
install(FILES LICENSE TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  install(FILES README.md TYPE DOC)
  install(DIRECTORY docs TYPE DOC)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_NAME heapling)
  set(CPACK_PACKAGE_VENDOR Heapling)
  set(CPACK_PACKAGE_CONTACT "The Heapling project")
  set(CPACK_PACKAGE_DESCRIPTION "The heapling program, and the libraries for embedding its heap.")
  set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # What Dependencies.cmake looks for. The program alone needs none of it.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
      "g++, cmake, libboost-context-dev, libfmt-dev, libmimalloc-dev, libtomlplusplus-dev, zlib1g-dev")
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES /\\.git "^${PROJECT_SOURCE_DIR}/(build|sweeps)/" /node_modules/)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
