// latency_track.h: when requests were slow, in fixed memory.
//
// The slots always cover the run so far. When it outgrows them each pair is folded into one of
// twice the width, which keeps the count, the total and the longest exact.
#pragma once

#include <cstdint>
#include <vector>

#include "heapling/support/units.h"

namespace heapling {

class LatencyTrack {
 public:
  struct Slot {
    std::uint64_t count = 0;
    Seconds total{};
    Seconds longest{};

    Slot& operator+=(const Slot& more);
  };

  void add(Seconds done, Seconds latency);
  LatencyTrack& operator+=(LatencyTrack more);

  // Slot i holds the requests that were done from i to i + 1 widths into the run.
  const std::vector<Slot>& slots() const { return slots_; }
  Seconds width() const { return Seconds{1 / slots_per_second_}; }

 private:
  static constexpr std::size_t kSlots = 1024;

  void fold(unsigned times);

  std::vector<Slot> slots_{kSlots};
  double slots_per_second_ = 1e6;
};

}  // namespace heapling
