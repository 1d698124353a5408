cmake_minimum_required(VERSION 3.25)
project(Quickstart LANGUAGES CXX)

find_package(Heapling REQUIRED)
add_executable(quickstart main.cpp)
target_link_libraries(quickstart PRIVATE Heapling::heapling)
