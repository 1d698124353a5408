// soft_maximum.h: the capacity that the triggers aim to stay within.
//
// The soft maximum gives way to live data. Held to it, a heap with more than that live would have
// nothing available after any cycle, and would start the next at once.
#pragma once

#include <algorithm>

#include "heapling/support/settings/settings.h"

namespace heapling {

// `fixed` is what no cycle frees: the regions of live data, and the reserves. `consumed` is what
// was allocated during the last major cycle.
inline Bytes effective_capacity(const Settings& settings, Bytes fixed, Bytes consumed = {}) {
  const Bytes needed = fixed + percent_of(fixed, settings.tuning.soft_max_slack_percent);
  if (needed <= settings.soft_max_size) return settings.soft_max_size;
  // What one cycle left as floating garbage, what the next will consume, and a rest between.
  return std::min(needed + consumed * 4, settings.max_size);
}

}  // namespace heapling
