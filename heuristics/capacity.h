// capacity.h: the size that the triggers and the pacer keep the heap within.
//
// A heap that sizes itself follows its live data. A soft maximum gives way to live data too: held
// to it, a heap with more than that live would have nothing available after any cycle, and would
// start the next at once.
#pragma once

#include <algorithm>

#include "heapling/support/settings/settings.h"

namespace heapling {

// What a heap that sizes itself has on top, so that a little live data still gets a nursery.
constexpr Bytes kLeastGrowth = 4_MiB;

// `live` is what the last major cycle could not free, and `reserves` what is kept beside it.
inline Bytes effective_capacity(const Settings& settings, Bytes live, Bytes reserves = {}) {
  const auto grown = [](Bytes size, double percent) { return size + percent_of(size, percent); };
  const Bytes most = std::clamp(grown(live + reserves, settings.tuning.soft_max_slack_percent),
                                settings.soft_max_size, settings.max_size);
  if (!settings.growth_percent) return most;
  const Bytes on_top = std::max(kLeastGrowth, settings.region_size * 8) + settings.nursery_size;
  const Bytes target = grown(live, *settings.growth_percent) + on_top;
  return std::min(std::max(target, settings.initial_size), most);
}

}  // namespace heapling
