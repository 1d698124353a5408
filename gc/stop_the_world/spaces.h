// spaces.h: where a stop-the-world collector's spaces lie, and how full they are.
//
// The collector knows nothing of regions. Here they are only the cells of the report's map.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "heapling/gc/collectors.h"
#include "heapling/support/events/events.h"
#include "heapling/threads/collector.h"

namespace heapling::core {

struct SpaceRecord {
  Range used() const { return {bounds.begin, top}; }

  std::string name;
  SpaceKind kind = SpaceKind::kPlain;
  Range bounds;
  Words top = 0;
  Words gaps = 0;
};

class Spaces {
 public:
  explicit Spaces(const Settings& settings);

  // Both throw UsageError for bounds that are not whole granules of the heap.
  SpaceRecord& add(std::string name, Bytes size, SpaceKind kind);
  void set_bounds(SpaceRecord& space, Range bounds);
  // Counts a gap that has been made, or with a `sign` of -1 one that has gone.
  void count_gap(SpaceRecord& space, Range gap, int sign);
  void forget_gaps(SpaceRecord& space);
  void count_committed(Range range);

  const Reservation& memory() const { return memory_; }
  const std::deque<SpaceRecord>& all() const { return spaces_; }
  // Null for a place in none.
  const SpaceRecord* at(Words place) const;
  HeapUsage usage() const;
  Extent extent_at(Offset place) const;
  std::vector<RegionView> survey(std::optional<CycleKind> collecting) const;

 private:
  // Calls visit(number, words) for each region that the range touches.
  void for_each_region(Range range, auto visit) const;

  Reservation memory_;
  Words region_words_;
  State always_;  // what every space has in its state
  std::deque<SpaceRecord> spaces_;
  std::vector<Words> gaps_;  // by region
  std::vector<bool> committed_;
  std::size_t committed_count_;
};

}  // namespace heapling::core
