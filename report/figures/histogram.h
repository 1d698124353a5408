// histogram.h: the distribution of a great many times, in fixed memory.
//
// Bins are 1% wide, so from 1 ns to 10,000 s a quantile is within 0.5% of the true one. The count,
// the total and the longest are exact.
#pragma once

#include <cstdint>
#include <vector>

#include "heapling/support/units.h"

namespace heapling {

class TimeHistogram {
 public:
  TimeHistogram();

  void add(Seconds time);
  TimeHistogram& operator+=(const TimeHistogram& more);

  std::uint64_t count() const { return count_; }
  Seconds total() const { return total_; }
  Seconds longest() const { return longest_; }
  // The time that has `fraction` of the others before it in sorted order; 0 if there are none.
  Seconds quantile(double fraction) const;

 private:
  std::vector<std::uint64_t> bins_;
  std::uint64_t count_ = 0;
  Seconds total_{};
  Seconds longest_{};
};

}  // namespace heapling
