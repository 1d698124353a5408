// area.h: the region that buffers of one age are being carved from.
//
// Invariant "carve": a stretch belongs to the thread whose compare-and-swap moved the region's top
// over it. The lock is taken only to change regions.
#pragma once

#include <atomic>

#include "heapling/heap/regions.h"

namespace heapling::core {

struct Stretch {
  explicit operator bool() const { return begin != end; }
  Words size() const { return end - begin; }

  Words begin = 0;
  Words end = 0;
};

class Area {
 public:
  Area(Regions& regions, Scheduler& scheduler, Taker taker, Age age)
      : regions_(regions), scheduler_(scheduler), lock_(scheduler), taker_(taker), age_(age) {}

  // Between `least` and `most` words, or nothing if the heap has no room.
  Stretch carve(Words least, Words most);
  // Takes back the unused end of a stretch if it is still the region's end, or else fills it.
  void give_back(Stretch unused);

  Age age() const { return age_; }
  // In a pause: leaves the current region as it is, and takes later ones at this age.
  void retire(Age next_age);

 private:
  Stretch carve_from(Region* region, Words least, Words most);

  Regions& regions_;
  Scheduler& scheduler_;
  Lock lock_;
  Taker taker_;
  Age age_;
  // Pairing "area": the store in carve() releases the region's bounds and state to its loads.
  std::atomic<Region*> current_{nullptr};
};

}  // namespace heapling::core
