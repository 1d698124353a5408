# The heapling program. The folders here that have a CMakeLists.txt are projects of their own.
file(GLOB mutators CONFIGURE_DEPENDS mutators/*.cpp)

# The specs are compiled in, so that they run by name wherever the program is copied. They are
# installed as files too, to be copied and changed.
file(GLOB specs CONFIGURE_DEPENDS specs/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${specs})
foreach(spec ${specs})
  cmake_path(GET spec STEM name)
  file(READ ${spec} text)
  string(APPEND spec_texts "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT specs.inc CONTENT "@spec_texts@" @ONLY)
install(FILES ${specs} DESTINATION ${CMAKE_INSTALL_DATADIR}/heapling/specs)

# A library, so that a user's own policy can be tried on them.
add_library(heapling_mutators STATIC ${mutators})
heapling_configure(heapling_mutators)
target_link_libraries(heapling_mutators PUBLIC heapling_lab)
target_include_directories(heapling_mutators PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(heapling_mutators PROPERTIES EXPORT_NAME mutators)
add_library(Heapling::mutators ALIAS heapling_mutators)
install(TARGETS heapling_mutators EXPORT Heapling)
install(FILES mutators/mutators.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/heapling/samples)

file(GLOB lox CONFIGURE_DEPENDS lox/*.cpp)
add_library(heapling_lox STATIC ${lox})
heapling_configure(heapling_lox)
target_include_directories(heapling_lox INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(heapling_lox PUBLIC heapling_lab)
install(DIRECTORY lox/examples/ DESTINATION ${CMAKE_INSTALL_DATADIR}/heapling/lox)

add_executable(heapling main.cpp)
heapling_configure(heapling)
target_link_libraries(heapling PRIVATE heapling_mutators heapling_lox)
set_target_properties(heapling PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS heapling)

# Short programs on the inspection API, left in build/<preset>/samples.
foreach(name locate recordings)
  add_executable(${name} inspection/${name}.cpp)
  heapling_configure(${name})
  target_link_libraries(${name} PRIVATE Heapling::heapling)
endforeach()

# Beside the installed manual, whose links lead to them.
install(DIRECTORY quickstart custom_mutator custom_policy custom_collector
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/samples)

# Built elsewhere, by their own projects or by the benchmark. Named here so that the lint reads them.
add_library(heapling_lint_only OBJECT EXCLUDE_FROM_ALL
  quickstart/main.cpp custom_mutator/main.cpp custom_policy/main.cpp custom_collector/main.cpp
  ../bench/workloads.cpp)
heapling_configure(heapling_lint_only)
file(COPY mutators/mutators.h DESTINATION installed/heapling/samples)
target_include_directories(heapling_lint_only PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/installed)
target_link_libraries(heapling_lint_only PRIVATE heapling_lab)
