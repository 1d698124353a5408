// The insides of the concurrent collector, for tests that the API cannot express.
#pragma once

#include "heapling/gc/concurrent/concurrent_collector.h"
#include "heapling/runtime/heap_parts.h"
#include "objects.h"

namespace heapling::test {

inline core::ConcurrentCollector& concurrent(Heap& heap) {
  return dynamic_cast<core::ConcurrentCollector&>(*heap.parts().collector);
}

}  // namespace heapling::test
