# What the libraries link. Installed with the package, whose users must find the same things.
find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_package(fmt REQUIRED)
find_package(mimalloc REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(ZLIB REQUIRED)

# libbacktrace comes with the system's GCC, in a folder where other compilers do not look. Some
# systems have it as a package of its own.
if(NOT TARGET Heapling::backtrace)
  file(GLOB heapling_gcc_folders ${CMAKE_SYSROOT}/usr/lib/gcc/${CMAKE_SYSTEM_PROCESSOR}-*/*)
  find_library(HEAPLING_BACKTRACE_LIBRARY backtrace REQUIRED PATHS ${heapling_gcc_folders})
  find_path(HEAPLING_BACKTRACE_HEADERS backtrace.h REQUIRED
            PATHS ${heapling_gcc_folders} PATH_SUFFIXES include)
  add_library(Heapling::backtrace UNKNOWN IMPORTED)
  set_target_properties(Heapling::backtrace PROPERTIES
    IMPORTED_LOCATION ${HEAPLING_BACKTRACE_LIBRARY}
    INTERFACE_COMPILE_OPTIONS -idirafter${HEAPLING_BACKTRACE_HEADERS})
endif()
