cmake_minimum_required(VERSION 3.25)
project(custom_policy LANGUAGES CXX)

find_package(Heapling REQUIRED)

add_executable(custom_policy main.cpp)
target_link_libraries(custom_policy PRIVATE Heapling::lab Heapling::mutators)
