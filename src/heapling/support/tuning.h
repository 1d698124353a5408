// tuning.h: the constants of the heuristics.
#pragma once

#include "heapling/support/units.h"

namespace heapling {

struct Tuning {
  Seconds uncommit_delay{5};
};

}  // namespace heapling
