// tenuring.h: the age at which survivors become old.
//
// Survivors stay young up to one age past the oldest that still dies in numbers. Beyond it, copying
// them again would free nothing.
#pragma once

#include <array>

#include "heapling/support/settings/tuning.h"

namespace heapling {

// The regions of one age in one young cycle.
struct Cohort {
  Bytes collected{};
  Bytes survived{};

  double mortality() const { return share(collected - survived, collected); }
};

// By age when the cycle began; eden is 0.
using Census = std::array<Cohort, kMaxAge + 1>;

// A survivor is promoted when its new age reaches the threshold, so 1 promotes at the first
// survival. The threshold rises by at most one a cycle.
unsigned tenuring_threshold(const Census& census, unsigned last, const Tuning& tuning);

}  // namespace heapling
