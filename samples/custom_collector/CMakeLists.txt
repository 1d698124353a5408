cmake_minimum_required(VERSION 3.25)
project(custom_collector LANGUAGES CXX)

find_package(Heapling REQUIRED)

add_executable(custom_collector main.cpp)
target_link_libraries(custom_collector PRIVATE Heapling::lab Heapling::mutators)
