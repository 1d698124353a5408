#include "heapling/report/figures/latency_track.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heapling {

LatencyTrack::Slot& LatencyTrack::Slot::operator+=(const Slot& more) {
  count += more.count;
  total += more.total;
  longest = std::max(longest, more.longest);
  return *this;
}

void LatencyTrack::add(Seconds done, Seconds latency) {
  unsigned halvings = 0;
  for (double slot = done.count() * slots_per_second_; slot >= kSlots; slot /= 2) ++halvings;
  if (halvings != 0) fold(halvings);
  slots_[static_cast<std::size_t>(done.count() * slots_per_second_)] += {1, latency, latency};
}

LatencyTrack& LatencyTrack::operator+=(LatencyTrack more) {
  while (width() < more.width()) fold(1);
  while (more.width() < width()) more.fold(1);
  for (std::size_t i = 0; i < kSlots; ++i) slots_[i] += more.slots_[i];
  return *this;
}

void LatencyTrack::fold(unsigned times) {
  for (std::size_t i = 1; i < kSlots; ++i) slots_[i >> times] += std::exchange(slots_[i], {});
  slots_per_second_ = std::ldexp(slots_per_second_, -static_cast<int>(times));
}

}  // namespace heapling
