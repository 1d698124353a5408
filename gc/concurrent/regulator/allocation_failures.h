// allocation_failures.h: gathers the figures from which heuristics/escalation.h chooses what to try
// next for an allocation that has failed.
#pragma once

#include "heapling/gc/concurrent/regions.h"
#include "heapling/heuristics/escalation.h"
#include "heapling/support/events/events.h"

namespace heapling::core {

class AllocationFailures {
 public:
  AllocationFailures(const Settings& settings, Regions& regions)
      : settings_(settings), regions_(regions), escalation_(settings) {}

  // For running mutators too.
  std::optional<CycleKind> escalate(std::optional<CycleKind> tried, Words words) const;

  // In a pause. Fragmentation takes a walk of the regions. Only a thread in need justifies that,
  // and only in a degenerated or full pause, which is long anyway.
  void world_stopped(bool in_need) { before_ = in_need ? fragmentation() : Occupancy{}; }
  void cycle_ended(const CycleEnded& cycle, bool in_need);

 private:
  Occupancy fragmentation() const;

  const Settings& settings_;
  Regions& regions_;
  Escalation escalation_;
  Occupancy before_;  // that pause
};

}  // namespace heapling::core
