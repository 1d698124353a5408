# Each C++ exercise is its check, built once around the starter and once around the solution.
# `./dev exercise NAME` builds and runs them. The other arguments are what the check links.
function(heapling_exercise name)
  foreach(answer starter solution)
    add_executable(${name}_${answer} EXCLUDE_FROM_ALL ${name}/check.cpp)
    heapling_configure(${name}_${answer})
    target_compile_options(${name}_${answer} PRIVATE -O0)
    target_compile_definitions(${name}_${answer} PRIVATE ANSWER="${answer}.h")
    target_link_libraries(${name}_${answer} PRIVATE fmt::fmt ${ARGN})
  endforeach()
endfunction()

heapling_exercise(tlab)
heapling_exercise(sampler)
heapling_exercise(hide Heapling::heapling)
heapling_exercise(barrier)
heapling_exercise(trigger Heapling::lab)
