cmake_minimum_required(VERSION 3.25)
project(Heapling VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A miniature VM heap with a concurrent compacting collector")

option(HEAPLING_CHECKED "Catch stale references and undeclared fields, at a cost in speed" OFF)
option(HEAPLING_PROGRAM "Build the heapling program" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(HEAPLING_TESTS "Build the tests" ${HEAPLING_PROGRAM} PROJECT_IS_TOP_LEVEL OFF)
option(HEAPLING_UNITY "Compile each folder of the core as one unit" ON)
option(HEAPLING_WERROR "Treat warnings as errors" OFF)
set(HEAPLING_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
# AddressSanitizer keeps most of the low addresses for itself.
if(HEAPLING_SANITIZE MATCHES address)
  set(HEAPLING_BASE 0x200000000000 CACHE STRING "")
endif()
set(HEAPLING_BASE 0 CACHE STRING "Where the 32 GiB of addresses that heaps share begin")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "Heapling needs Linux: use WSL 2 on Windows, a virtual machine on macOS")
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_path(HEAPLING_PROTOZERO_HEADERS protozero/pbf_writer.hpp REQUIRED)
include(cmake/Folders.cmake)
include(cmake/Page.cmake)

# Dependencies point one way, up this list. BUILD_ONLY marks libraries that are all headers.
heapling_folder(support USES Threads::Threads fmt::fmt Boost::context)
heapling_folder(sampler USES heapling_support HIDES Heapling::backtrace)
heapling_folder(heuristics USES heapling_support)
heapling_folder(heap USES heapling_support)
heapling_folder(threads USES heapling_heap heapling_heuristics)
heapling_folder(gc USES heapling_threads)
heapling_folder(inspect USES heapling_gc heapling_sampler)
heapling_folder(runtime USES heapling_inspect)
heapling_folder(report USES heapling_sampler HIDES ZLIB::ZLIB BUILD_ONLY nlohmann_json::nlohmann_json)
heapling_folder(lab USES heapling_runtime heapling_report HIDES tomlplusplus::tomlplusplus
                BUILD_ONLY CLI11::CLI11 nlohmann_json::nlohmann_json)

# In a unit as large as gc/, GCC would stop inlining before it reached the tracing loops' helpers.
target_compile_options(heapling_gc PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=300>)
target_compile_definitions(heapling_heap PUBLIC HEAPLING_BASE=${HEAPLING_BASE})
heapling_embed_page(heapling_report)
set_source_files_properties(lab/main.cpp PROPERTIES
  COMPILE_DEFINITIONS HEAPLING_VERSION="${PROJECT_VERSION}")

# Profiles name the project's files without this folder.
set_source_files_properties(sampler/stack.cpp PROPERTIES
  COMPILE_DEFINITIONS HEAPLING_SOURCE_ROOT="${PROJECT_SOURCE_DIR}/")

# Last in the search, so that a compiler with system headers of its own keeps to those.
set_source_files_properties(report/formats/pprof_writer.cpp PROPERTIES
  COMPILE_OPTIONS -idirafter${HEAPLING_PROTOZERO_HEADERS})

# gdb calls a function only if it knows its parameters, which line tables do not tell.
set_source_files_properties(runtime/debugger.cpp PROPERTIES
  COMPILE_OPTIONS -g2 SKIP_UNITY_BUILD_INCLUSION ON)

# The sanitizers cannot see into mimalloc.
if(NOT HEAPLING_SANITIZE)
  target_compile_definitions(heapling_support PRIVATE HEAPLING_MIMALLOC)
  # mimalloc also defines malloc and operator new. Naming the system's libraries before it makes
  # theirs the ones that the host program gets.
  target_link_libraries(heapling_support PRIVATE
    "-Wl,--push-state,--no-as-needed,-lstdc++,-lc,--pop-state" mimalloc)
endif()

# What an embedder links: the heap, and the writers of its profiles and recordings.
add_library(heapling_embedded INTERFACE)
target_link_libraries(heapling_embedded INTERFACE heapling_runtime heapling_report)
set_target_properties(heapling_embedded PROPERTIES EXPORT_NAME heapling)
install(TARGETS heapling_embedded EXPORT Heapling)
add_library(Heapling::heapling ALIAS heapling_embedded)
add_library(Heapling::lab ALIAS heapling_lab)

include(cmake/Package.cmake)

if(HEAPLING_PROGRAM OR HEAPLING_TESTS)
  add_subdirectory(samples)
  add_subdirectory(docs/lessons/exercises)
  add_executable(heapling_twins EXCLUDE_FROM_ALL bench/twins.cpp)
  heapling_configure(heapling_twins)
  target_link_libraries(heapling_twins PRIVATE Heapling::lab)
  find_package(benchmark QUIET)
  if(benchmark_FOUND)
    add_executable(heapling_micro EXCLUDE_FROM_ALL bench/micro.cpp)
    heapling_configure(heapling_micro)
    target_link_libraries(heapling_micro PRIVATE Heapling::heapling benchmark::benchmark)
  endif()
endif()
if(HEAPLING_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
