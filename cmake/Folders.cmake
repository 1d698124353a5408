# What every target of the project is compiled with.
function(heapling_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # No fused multiply-add: a schedule must take the same decisions on every processor.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off)
  # The profiler walks frame pointers, the host's too, and names frames from line tables.
  target_compile_options(${target} PUBLIC -fno-omit-frame-pointer PRIVATE $<$<CONFIG:Release>:-g1>)
  # Clang would end `return m.make<T>()` with a jump, and a sample would then name the caller's line.
  target_compile_options(${target} PUBLIC $<$<CXX_COMPILER_ID:Clang>:-fno-optimize-sibling-calls>)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF COMPILE_WARNING_AS_ERROR "${HEAPLING_WERROR}")
  # False alarms from inside libstdc++ 12. GCC 12 may raise one at any "text" + std::string,
  # depending on what it inlines, and Clang raises one at std::stable_sort.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE -Wno-restrict)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    target_compile_options(${target} PRIVATE -Wno-deprecated-declarations)
  endif()
  if(HEAPLING_CHECKED)
    target_compile_definitions(${target} PUBLIC HEAPLING_CHECKED)
  endif()
  if(HEAPLING_SANITIZE)
    target_compile_options(${target} PUBLIC -fsanitize=${HEAPLING_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${HEAPLING_SANITIZE})
  endif()
endfunction()

# One top-level folder as one library. Its headers may name what it USES; only its sources
# may name what it HIDES, or needs for the BUILD_ONLY.
function(heapling_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 folder "" "" "USES;HIDES;BUILD_ONLY")
  set(target heapling_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${name}/*.cpp)
  add_library(${target} STATIC ${sources})
  heapling_configure(${target})
  # So that a plug-in can link it, without every call inside it going through a table.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME ${name})
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  # The profiler knows the allocator's own frames by their full names, which Clang's -g1 leaves out.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fdebug-info-for-profiling>)
  # These folders' files all include the same headers, which take longer to compile than they do.
  if(HEAPLING_UNITY AND name MATCHES "^(heuristics|heap|threads|gc|inspect|runtime)$")
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
  # Its headers are <heapling/NAME/...>, so that no name such as heap/ enters a user's include path.
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/heapling)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${PROJECT_BINARY_DIR}/include/heapling/${name} SYMBOLIC)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  install(DIRECTORY ${name} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/heapling FILES_MATCHING PATTERN "*.h")
  target_link_libraries(${target}
    PUBLIC ${folder_USES} PRIVATE ${folder_HIDES} "$<BUILD_INTERFACE:${folder_BUILD_ONLY}>")
  install(TARGETS ${target} EXPORT Heapling INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()
