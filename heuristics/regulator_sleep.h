// regulator_sleep.h: how long the regulator waits between looks.
//
// The sleep grows only while nothing is allocated, and a refill that passes Policy::trigger_level()
// asks the policy without waiting for it to end.
#pragma once

#include <algorithm>

#include "heapling/support/settings/tuning.h"

namespace heapling {

class RegulatorSleep {
 public:
  explicit RegulatorSleep(const Tuning& tuning)
      : shortest_{tuning.control_interval_min},
        longest_{tuning.control_interval_max},
        adjust_period_{tuning.control_interval_adjust_period} {}

  // `changed` says that the heap has changed since the last look.
  Seconds next(Seconds now, bool changed) {
    if (changed || now - adjusted_ >= adjust_period_) {
      sleep_ = changed ? shortest_ : std::min(2 * sleep_, longest_);
      adjusted_ = now;
    }
    return sleep_;
  }

 private:
  Seconds shortest_;
  Seconds longest_;
  Seconds adjust_period_;
  Seconds sleep_ = shortest_;
  Seconds adjusted_{};
};

}  // namespace heapling
