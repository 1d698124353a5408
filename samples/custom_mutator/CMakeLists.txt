cmake_minimum_required(VERSION 3.25)
project(custom_mutator LANGUAGES CXX)

set(HEAPLING_URL "" CACHE STRING "A git repository to build Heapling from, if it is not installed")
set(HEAPLING_TAG main CACHE STRING "Its branch, tag or commit")

if(HEAPLING_URL)
  include(FetchContent)
  FetchContent_Declare(Heapling GIT_REPOSITORY ${HEAPLING_URL} GIT_TAG ${HEAPLING_TAG})
  FetchContent_MakeAvailable(Heapling)
else()
  find_package(Heapling REQUIRED)
endif()

add_executable(custom_mutator main.cpp)
target_link_libraries(custom_mutator PRIVATE Heapling::lab)
