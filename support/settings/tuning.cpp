#include "heapling/support/settings/tuning.h"

#include "heapling/support/settings/settings.h"

namespace heapling {
namespace {

Seconds default_guaranteed_interval(const Settings& settings) {
  if (settings.heuristics == Heuristics::kPassive) return {};
  if (settings.heuristics == Heuristics::kCompact) return Seconds{30};
  return Seconds{settings.mode == Mode::kGenerational ? 600 : 300};
}

}  // namespace

Tuning resolved_tuning(const Settings& settings) {
  const bool compact = settings.heuristics == Heuristics::kCompact;
  const bool aggressive = settings.heuristics == Heuristics::kAggressive;
  Tuning tuning = settings.tuning;
  tuning.uncommit_delay = tuning.uncommit_delay.value_or(Seconds{compact ? 1 : 5});
  tuning.guaranteed_interval =
      tuning.guaranteed_interval.value_or(default_guaranteed_interval(settings));
  tuning.garbage_percent = tuning.garbage_percent.value_or(compact ? 10 : 25);
  tuning.immediate_percent = tuning.immediate_percent.value_or(compact || aggressive ? 100 : 70);
  return tuning;
}

}  // namespace heapling
