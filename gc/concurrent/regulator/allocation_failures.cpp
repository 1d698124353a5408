#include "heapling/gc/concurrent/regulator/allocation_failures.h"

#include <algorithm>

namespace heapling::core {

std::optional<CycleKind> AllocationFailures::escalate(std::optional<CycleKind> tried,
                                                      Words words) const {
  return escalation_.next(tried, {.young_regions = regions_.usage().young > Bytes{},
                                  .humongous = words > regions_.largest_regular()});
}

void AllocationFailures::cycle_ended(const CycleEnded& cycle, bool in_need) {
  const CycleKind effort = cycle.effort();
  const bool measure = effort >= CycleKind::kDegenerated && in_need;
  Occupancy after = measure ? fragmentation() : Occupancy{};
  after.available = regions_.free() - regions_.reserve() + regions_.holes();
  after.used = cycle.after.used();
  Occupancy before = measure ? before_ : after;
  before.used = cycle.before.used();
  const bool progress = good_progress(before, after, settings_);
  // While the live data grows, a cycle may free nothing in a heap that has room to spare.
  if (progress || in_need || effort != CycleKind::kMajor)
    escalation_.collection_ended(effort, progress);
  if (effort < CycleKind::kDegenerated) return;
  const Bytes freed = before.used - after.used;
  escalation_.garbage_found(before.used - cycle.marked,
                            effort == CycleKind::kFull ? cycle.immediate_garbage : freed);
}

Occupancy AllocationFailures::fragmentation() const {
  Words unused = 0;
  std::size_t run = 0;
  std::size_t longest_run = 0;
  for (const Region& region : regions_.all()) {
    run = region.state() == 0 ? run + 1 : 0;
    longest_run = std::max(longest_run, run);
    if (region.heads(state::kYoung | state::kOld) && !region.humongous) {
      unused += region.end - region.used_end();
    }
  }
  return {.internal_fragmentation = share(bytes_in(unused), regions_.usage().used()),
          .external_fragmentation = 1 - share(regions_.size_of(longest_run), regions_.free())};
}

}  // namespace heapling::core
