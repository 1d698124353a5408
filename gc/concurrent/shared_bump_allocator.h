// shared_bump_allocator.h: hands out ranges of the regions of one age, to any thread.
//
// A range belongs to the thread whose compare-and-swap moved the region's top over it. The lock is
// taken only to change regions.
#pragma once

#include <atomic>

#include "heapling/gc/concurrent/regions.h"
#include "heapling/heap/range.h"

namespace heapling::core {

class SharedBumpAllocator {
 public:
  SharedBumpAllocator(Regions& regions, Scheduler& scheduler, Taker taker, Age age)
      : regions_(regions), scheduler_(scheduler), lock_(scheduler), taker_(taker), age_(age) {}

  // Between `least` and `most` words, or nothing if the heap has no room.
  Range allocate(Words least, Words most);
  // Takes back the unused end of a range if it is still the region's end, or else fills it.
  void give_back(Range unused);

  Age age() const { return age_; }
  Taker taker() const { return taker_; }
  // In a pause: leaves the current region as it is.
  void retire() { current_.store(nullptr, std::memory_order_relaxed); }

 private:
  Range allocate_in(Region* region, Words least, Words most);

  Regions& regions_;
  Scheduler& scheduler_;
  Lock lock_;
  Taker taker_;
  Age age_;
  // Pairing "current": the store in allocate() releases the region's bounds and state to its loads.
  std::atomic<Region*> current_{nullptr};
};

}  // namespace heapling::core
