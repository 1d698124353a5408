# What every target of the project is compiled with.
function(heapling_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # No fused multiply-add: a schedule must take the same decisions on every processor.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF COMPILE_WARNING_AS_ERROR ${HEAPLING_WERROR})
  if(HEAPLING_CHECKED)
    target_compile_definitions(${target} PUBLIC HEAPLING_CHECKED)
  endif()
  if(HEAPLING_SANITIZE)
    target_compile_options(${target} PUBLIC -fsanitize=${HEAPLING_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${HEAPLING_SANITIZE})
  endif()
endfunction()

# One folder of src/heapling as one library. The other arguments are what it may use.
function(heapling_folder name)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/heapling/${name}/*.cpp)
  if(NOT sources)
    add_library(heapling_${name} INTERFACE)
    target_link_libraries(heapling_${name} INTERFACE ${ARGN})
    return()
  endif()
  add_library(heapling_${name} STATIC ${sources})
  heapling_configure(heapling_${name})
  target_include_directories(heapling_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(heapling_${name} PUBLIC ${ARGN})
endfunction()
