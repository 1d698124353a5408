# Gives Heapling::heapling, the heap, and Heapling::lab, which adds heapling::main.
include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Targets.cmake)
