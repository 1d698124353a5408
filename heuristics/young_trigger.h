// young_trigger.h: the rules that start a young cycle, whatever the heuristic.
#pragma once

#include <algorithm>

#include "heapling/heuristics/nursery.h"
#include "heapling/heuristics/triggers.h"

namespace heapling {

struct Eden {
  Bytes size{};  // allocated since it was last emptied
  Seconds emptied{};
  Seconds now{};
  bool allocating_old = false;  // during a spell of wholesale promotion
  bool room_to_probe = true;
};

struct YoungVerdict {
  Trigger trigger{};
  Bytes look_again_after{};      // if there is no trigger: how much more may be allocated first
  bool may_start_early = false;  // if a policy fears that memory will run out
};

inline YoungVerdict young_trigger(const Eden& eden, const NurseryPlan& plan,
                                  const Settings& settings) {
  const auto start = [&](Rule rule) {
    return YoungVerdict{Decision{.rule = rule, .amount = eden.size, .limit = plan.size}};
  };
  if (eden.allocating_old) {
    const bool due = eden.size >= plan.size && eden.now >= plan.probe_at && eden.room_to_probe;
    return due ? start(Rule::kProbe) : YoungVerdict{.look_again_after = plan.size};
  }
  if (plan.wholesale) return start(Rule::kHighSurvival);
  if (const Trigger overdue =
          guaranteed_interval(eden.now - eden.emptied, settings.tuning.guaranteed_young_interval)) {
    return {overdue};
  }
  // However short memory is, collecting an almost empty eden would not mend it. A region counts
  // as soon as it is begun, so one alone may be just that.
  const Bytes least = std::max(plan.size / 2, settings.region_size * 2);
  if (eden.size < least) return {.look_again_after = least - eden.size};
  if (eden.size >= plan.size) return start(Rule::kNurseryFull);
  return {.look_again_after = plan.size - eden.size, .may_start_early = true};
}

}  // namespace heapling
