# The heapling program. The folders here that have a CMakeLists.txt are projects of their own.
file(GLOB mutators CONFIGURE_DEPENDS mutators/*.cpp)
add_executable(heapling main.cpp ${mutators})
heapling_configure(heapling)
target_link_libraries(heapling PRIVATE Heapling::lab)
set_target_properties(heapling PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS heapling)
