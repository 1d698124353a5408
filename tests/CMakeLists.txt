find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)
include(Catch)

if(Catch2_VERSION VERSION_LESS 3)
  add_library(heapling_test_main STATIC catch_main.cpp)
  target_compile_options(heapling_test_main PRIVATE -O0)
  target_link_libraries(heapling_test_main PUBLIC Catch2::Catch2)
else()
  add_library(heapling_test_main INTERFACE)
  target_link_libraries(heapling_test_main INTERFACE Catch2::Catch2WithMain)
endif()

function(heapling_configure_test target)
  heapling_configure(${target})
  # Optimising the assertion macros costs more than running them.
  target_compile_options(${target} PRIVATE -O0)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE heapling_test_main)
endfunction()

# The headers that nearly every test reads, compiled once.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(heapling_test_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
heapling_configure_test(heapling_test_headers)
target_precompile_headers(heapling_test_headers PRIVATE catch.h
  <algorithm> <atomic> <chrono> <condition_variable> <filesystem> <fstream> <functional> <map>
  <mutex> <optional> <span> <sstream> <thread> <unordered_map> <variant>)

# The tests of one folder, as the program test_<name>. The other arguments are what it links.
# In lab/, those tagged [slow] are left to `./dev check`.
function(heapling_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${name} ${sources})
  heapling_configure_test(test_${name})
  target_precompile_headers(test_${name} REUSE_FROM heapling_test_headers)
  target_link_libraries(test_${name} PRIVATE rapidcheck ${ARGN})
  catch_discover_tests(test_${name} TEST_SPEC "~[slow]" TEST_PREFIX ${name}:
                       PROPERTIES LABELS ${name} TIMEOUT 300)
endfunction()

heapling_tests(support heapling_support)
heapling_tests(sampler heapling_sampler)
heapling_tests(heuristics heapling_heuristics)
heapling_tests(heap heapling_heap)
heapling_tests(gc heapling_runtime)
heapling_tests(runtime heapling_runtime)
heapling_tests(report heapling_report)
heapling_tests(lab heapling_lab)

catch_discover_tests(test_lab TEST_SPEC "[slow]" TEST_PREFIX lab: PROPERTIES LABELS slow TIMEOUT 900)
add_dependencies(test_lab heapling)
target_link_libraries(test_lab PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(test_lab PRIVATE
  HEAPLING_PROGRAM="$<TARGET_FILE:heapling>"
  HEAPLING_CHECKSUMS="${PROJECT_SOURCE_DIR}/bench/checksums.txt")
if(NOT HEAPLING_CHECKED AND NOT HEAPLING_SANITIZE)
  target_compile_definitions(test_lab PRIVATE $<$<NOT:$<CONFIG:Debug>>:HEAPLING_FULL_SIZE_TESTS>)
endif()

# `check`, in a program whose collectors make students' mistakes.
add_executable(planted check/planted/main.cpp)
heapling_configure(planted)
target_compile_options(planted PRIVATE -O0)
target_link_libraries(planted PRIVATE heapling_lab)
heapling_tests(check heapling_lab nlohmann_json::nlohmann_json)
add_dependencies(test_check planted)
target_compile_definitions(test_check PRIVATE HEAPLING_PROGRAM="$<TARGET_FILE:planted>")

add_test(NAME "samples: recordings" COMMAND recordings)
add_test(NAME "samples: locate" COMMAND locate)
set_tests_properties("samples: recordings" PROPERTIES LABELS samples
  PASS_REGULAR_EXPRESSION "alone: 0 events.*1/ns: 100 events.*beside it: 100 events")
set_tests_properties("samples: locate" PROPERTIES LABELS samples
  PASS_REGULAR_EXPRESSION "old region.*forwarded to.*free region.*humongous.*why alive: global")

heapling_tests(lox heapling_lox)
add_dependencies(test_lox heapling)
target_compile_definitions(test_lox PRIVATE
  HEAPLING_PROGRAM="$<TARGET_FILE:heapling>"
  HEAPLING_LOX_EXAMPLES="${PROJECT_SOURCE_DIR}/samples/lox/examples")

add_subdirectory(host)

find_package(Python3 3.9 REQUIRED)
add_test(NAME "docs:references" COMMAND Python3::Interpreter
  ${PROJECT_SOURCE_DIR}/tools/check_references.py $<TARGET_FILE:heapling>)
add_test(NAME "docs:structure" COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/check_structure.py)
set_tests_properties(docs:references docs:structure PROPERTIES LABELS docs)

# Under a sanitizer a schedule takes ten times as long, and real threads are what it is there for.
set(stress Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/stress.py --program $<TARGET_FILE:heapling>)
if(HEAPLING_SANITIZE OR HEAPLING_CHECKED)
  add_test(NAME "stress:schedules" COMMAND ${stress} --schedules 100 --minutes 0)
  add_test(NAME "stress:threads" COMMAND ${stress} --schedules 0 --minutes 0.3)
else()
  add_test(NAME "stress:schedules" COMMAND ${stress} --schedules 2000 --minutes 0)
  add_test(NAME "stress:threads" COMMAND ${stress} --schedules 0 --minutes 0.1)
endif()
set_tests_properties(stress:schedules stress:threads PROPERTIES LABELS stress PROCESSORS 2)
