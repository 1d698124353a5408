cmake_minimum_required(VERSION 3.25)
project(Heapling VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A miniature VM heap with a concurrent compacting collector")

option(HEAPLING_CHECKED "Catch stale references and undeclared fields, at a cost in speed" OFF)
option(HEAPLING_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HEAPLING_WERROR "Treat warnings as errors" OFF)
set(HEAPLING_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_package(fmt REQUIRED)

include(cmake/Folders.cmake)

# Dependencies point one way, up this list.
heapling_folder(support Boost::context Threads::Threads fmt::fmt)
heapling_folder(sampler heapling_support)
heapling_folder(heuristics heapling_support)
heapling_folder(heap heapling_support)
heapling_folder(gc heapling_heap heapling_heuristics)
heapling_folder(runtime heapling_gc heapling_sampler)
heapling_folder(report heapling_sampler)
heapling_folder(lab heapling_runtime heapling_report)

if(HEAPLING_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
