// cycle_time.h: how long the next cycle will take, by the average and by the trend.
//
// The line is followed no further than its points span, and to no more than twice the longest.
// Otherwise 10 ms and 15 ms cycles 20 ms apart would predict 2.5 s after ten idle seconds.
#pragma once

#include "heapling/heuristics/observation.h"
#include "heapling/heuristics/series.h"

namespace heapling {

class CycleTime {
 public:
  explicit CycleTime(double decay) : average_{decay} {}

  // Each `margin` is in standard deviations.
  void add(const Outcome& outcome, double margin);
  bool known() const { return !points_.values().empty(); }
  Seconds average(double margin) const;
  Seconds predict(Seconds start, double margin) const;

 private:
  static constexpr unsigned kPoints = 3;

  DecayingAverage average_;
  Recent<Reading> points_{kPoints};
  Line trend_;
  unsigned abbreviated_streak_ = 0;
};

}  // namespace heapling
