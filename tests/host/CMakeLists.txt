# Heapling as a guest in other people's programs and projects.
add_library(plugin MODULE plugin.cpp)
target_link_libraries(plugin PRIVATE Heapling::heapling)
add_custom_command(TARGET plugin POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:plugin> $<TARGET_FILE:plugin>.2)
add_executable(plugin_host plugin_host.cpp)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
add_executable(linked_host linked_host.cpp plugin.cpp)
target_link_libraries(linked_host PRIVATE Heapling::heapling ${CMAKE_DL_LIBS})
add_executable(short_host short_host.cpp)
target_link_libraries(short_host PRIVATE Heapling::heapling)
foreach(target plugin plugin_host linked_host short_host)
  heapling_configure(${target})
  target_compile_options(${target} PRIVATE -O0)
endforeach()

add_test(NAME "host: two plug-ins, each with its own copy of the library, can be loaded"
         COMMAND plugin_host $<TARGET_FILE:plugin> $<TARGET_FILE:plugin>.2)
add_test(NAME "host: linking the library leaves malloc and operator new alone" COMMAND linked_host)
add_test(NAME "host: a thread that cannot attach leaves the heap as it was" COMMAND short_host)

# A standalone project in samples/, built and run against an installed copy, outside the checkout.
function(heapling_standalone_test sample expected)
  add_test(NAME "host: samples/${sample} works with the installed package"
           COMMAND ${CMAKE_COMMAND} -E env CXX=${CMAKE_CXX_COMPILER} CMAKE=${CMAKE_COMMAND}
                   CMAKE_GENERATOR=${CMAKE_GENERATOR}
                   ${CMAKE_CURRENT_SOURCE_DIR}/standalone.sh ${PROJECT_BINARY_DIR}
                   ${PROJECT_SOURCE_DIR}/samples/${sample} ${expected} ${ARGN})
endfunction()

if(NOT HEAPLING_SANITIZE)
  heapling_standalone_test(quickstart "^65535 nodes kept")
  heapling_standalone_test(custom_mutator "^Checksum +0*1000$" run buffers --requests 1000)
  heapling_standalone_test(custom_policy "three-cycles [0-9]"
    run churn --requests 2000 --heap 16M --mode single --heuristics runway)
  heapling_standalone_test(custom_collector "^sticky: 23 of 23 passed" check sticky)
endif()

add_test(NAME "host: the manual's mutator is samples/custom_mutator"
         COMMAND sh -c [[sed -n '/^```cpp/,/^```$/{/^```/!p}' docs/commands.md |
                         diff --ignore-matching-lines=^// - samples/custom_mutator/main.cpp]]
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

get_directory_property(host_tests TESTS)
set_tests_properties(${host_tests} PROPERTIES LABELS host TIMEOUT 300)
