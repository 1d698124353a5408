// A little work for a heap, behind a C name.
#include <heapling/heapling.h>

using namespace heapling;

extern "C" bool heap_keeps_an_object() {
  Heap heap{{.max_size = 4_MiB}};
  return heap.run([](Mutator& m) {
    const Root numbers{m, m.make_array<int>(10)};
    numbers[3] = 42;
    m.collect();
    return numbers[3] == 42 && numbers.is<Array<int>>();
  });
}
