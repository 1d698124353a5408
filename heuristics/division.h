// division.h: how the capacity is divided between the old generation, the nursery and the copies.
//
//   |<------------------------------ capacity ------------------------------>|
//   | old objects, and the holes between them | free regions | young | reserve |
//
// Holes serve old objects only. The nursery and large objects need whole regions.
#pragma once

#include "heapling/heuristics/nursery.h"
#include "heapling/support/events/statistics.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

// The heap at one moment.
struct HeapNow {
  Bytes old_regions() const { return usage.old + usage.holes; }

  HeapUsage usage{};
  Bytes reserve{};
  bool allocating_old = false;
};

struct MajorOutcome {
  Bytes marked{};
  Bytes copied{};
  bool failed = false;  // some copy found no room
  Bytes retained{};     // with the gaps that nothing can use
  Bytes free{};         // whole regions, in the whole heap
  // Since the major cycle before.
  Bytes allocated{};
  Bytes too_large{};  // for any hole
};

class Division {
 public:
  Division(const Settings& settings, Bytes capacity);

  Bytes capacity() const { return capacity_; }
  // What major cycles can get back, and what young ones can.
  Bytes spare() const;
  Bytes spare_for_young(const HeapNow& now) const;
  // The whole regions that are free within the capacity.
  Bytes free_regions(const HeapNow& now) const;
  // How far the old generation may grow, and how much mutators may allocate with no cycle's help.
  Bytes available_to_old(const HeapNow& now) const;
  Bytes available(const HeapNow& now) const;
  // Whether mutators have gone so far beyond the capacity that they must wait for the cycle.
  bool is_overdrawn(const HeapNow& now) const {
    return now.usage.used() > capacity_ + capacity_ / 16;
  }
  // The whole regions that a major cycle should free by evacuation, beside those that are empty.
  Bytes regions_to_free(const HeapNow& now, Bytes empty, Bytes for_probe) const;
  // The share of the holes that an evacuation may count on. Mutators use them too, and some fit no
  // object. One that counts on too much frees nothing, since it fails a little in every region.
  double usable_holes() const { return usable_holes_; }
  // The whole regions that these copies need. Those that will be old go into holes first.
  Bytes room_for(const HeapNow& now, Bytes survivors, bool promoted, Bytes old_live) const;

  void major_ended(const MajorOutcome& cycle, const Nursery& nursery);
  // After every cycle. Fits the nursery, and returns the reserve for its survivors.
  Bytes plan(const HeapNow& now, Nursery& nursery, bool promoted);

 private:
  const Settings& settings_;
  Bytes capacity_;
  Bytes live_;
  Bytes most_reserve_;
  Bytes least_reserve_;
  Bytes for_young_;
  Bytes for_copies_;
  double usable_holes_ = 0.5;
  double too_large_ = 0;  // the share of recent allocation that fitted no hole
};

}  // namespace heapling
