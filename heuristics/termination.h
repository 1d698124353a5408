// termination.h: how long the pause that tries to end a tracing phase may itself trace.
//
// Nearly always the first or second attempt finds nothing left to do. After that the allowance
// doubles, so a pause is long only when many short ones have failed.
#pragma once

#include <limits>

#include "heapling/support/units.h"

namespace heapling {

constexpr unsigned kMostEndingPauses = 10;

constexpr Seconds tracing_in_pause(unsigned earlier_attempts) {
  if (earlier_attempts == 0) return {};
  if (earlier_attempts + 1 >= kMostEndingPauses) {
    return Seconds{std::numeric_limits<double>::infinity()};
  }
  return Seconds{2.5e-6} * (1U << earlier_attempts);
}

}  // namespace heapling
