// stopped_heap.h: what the operations of StopTheWorld and Space act on.
#pragma once

#include "heapling/gc/stop_the_world/spaces.h"
#include "heapling/gc/stop_the_world/sparse_marks.h"
#include "heapling/gc/stop_the_world/store_log.h"
#include "heapling/threads/observer.h"

namespace heapling::core {

struct StoppedHeap {
  const Settings& settings;
  Roots& roots;
  Observer* observer;

  Spaces spaces{settings};
  SparseMarks marks{spaces.memory()};
  StoreLog stores{spaces.memory()};
  Words marked = 0;  // these two in the collection under way
  Words copied = 0;
  Range young{};  // as it began; and how much of that has been marked
  Words marked_young = 0;
};

}  // namespace heapling::core
