// escalation.h: what to try next for an allocation that has failed.
//
// A waiting thread only moves on to stronger collections, and gives up only after a full one. So
// every request ends, and none is refused while a collection could still serve it.
#pragma once

#include <cstdint>
#include <optional>

#include "heapling/support/settings/settings.h"

namespace heapling {

// The heap before or after a collection. Fragmentation runs from 0 to 1.
struct Occupancy {
  Bytes available{};
  Bytes used{};
  double internal_fragmentation = 0;  // the unused share of the regions in use
  double external_fragmentation = 0;  // 1 - longest run of free regions / all free regions
};

bool good_progress(const Occupancy& before, const Occupancy& after, const Settings& settings);

struct Shortage {
  bool young_regions = false;  // there are some to collect
  bool humongous = false;      // the request needs adjacent regions
};

class Escalation {
 public:
  explicit Escalation(const Settings& settings);

  // What follows the collection `tried` (none at first). Nothing means out of memory.
  std::optional<CycleKind> next(std::optional<CycleKind> tried, const Shortage& shortage) const;
  // For every collection, whatever started it.
  void collection_ended(CycleKind kind, bool progress);
  // For one that stopped the world: all the garbage, and the part that needed no sliding to free.
  void garbage_found(Bytes all, Bytes without_sliding);

 private:
  bool worth_trying(CycleKind kind, const Shortage& shortage) const;

  Tuning tuning_;
  bool passive_;
  bool generational_;
  bool sliding_needed_ = false;
  unsigned degenerated_streak_ = 0;
  unsigned futile_degenerated_streak_ = 0;
  unsigned futile_streak_ = 0;
};

}  // namespace heapling
