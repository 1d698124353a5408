#include "heapling/report/figures/latency_track.h"

#include <algorithm>
#include <utility>

namespace heapling {

LatencyTrack::Slot& LatencyTrack::Slot::operator+=(const Slot& more) {
  count += more.count;
  total += more.total;
  longest = std::max(longest, more.longest);
  return *this;
}

void LatencyTrack::add(Seconds done, Seconds latency) {
  while (done.count() * slots_per_second_ >= kSlots) fold();
  slots_[static_cast<std::size_t>(done.count() * slots_per_second_)] += {1, latency, latency};
}

LatencyTrack& LatencyTrack::operator+=(LatencyTrack more) {
  while (width() < more.width()) fold();
  while (more.width() < width()) more.fold();
  for (std::size_t i = 0; i < kSlots; ++i) slots_[i] += more.slots_[i];
  return *this;
}

void LatencyTrack::fold() {
  for (std::size_t i = 1; i < kSlots; ++i) slots_[i / 2] += std::exchange(slots_[i], {});
  slots_per_second_ /= 2;
}

}  // namespace heapling
