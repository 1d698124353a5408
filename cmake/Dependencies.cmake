# What the libraries link. Installed with the package, whose users must find the same things.
find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_package(fmt REQUIRED)
find_package(mimalloc REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)
find_package(ZLIB REQUIRED)

# libbacktrace comes with GCC, in a folder where Clang does not look for headers.
if(NOT TARGET Heapling::backtrace)
  find_program(HEAPLING_GCC NAMES g++ REQUIRED)
  execute_process(COMMAND ${HEAPLING_GCC} -print-file-name=libbacktrace.a
                  OUTPUT_VARIABLE heapling_backtrace OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(REPLACE_FILENAME heapling_backtrace include OUTPUT_VARIABLE heapling_gcc_headers)
  add_library(Heapling::backtrace STATIC IMPORTED)
  set_target_properties(Heapling::backtrace PROPERTIES
    IMPORTED_LOCATION ${heapling_backtrace}
    INTERFACE_COMPILE_OPTIONS -idirafter${heapling_gcc_headers})
endif()
