// load.h: an allocation rate over time, for the simulator and for a spec's phases.
//
// A load has at least two points, from time 0 and never going back, and the rate runs straight
// between them. Two points at one time make a step. After the last point the load begins again.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "heapling/support/units.h"

namespace heapling {

struct LoadPoint {
  Seconds time{};
  BytesPerSecond rate{};
};

struct Load {
  std::vector<LoadPoint> points{};
  bool leaks = false;  // live data grows, and fills the heap by the end of the run

  Seconds period() const { return points.back().time; }
};

Load steady_load(BytesPerSecond rate);
// `from`, and then `to` for the last `width` of each period.
Load two_level_load(BytesPerSecond from, BytesPerSecond to, Seconds period, Seconds width);
// From the one to the other and back, as a cosine.
Load wave_load(BytesPerSecond from, BytesPerSecond to, Seconds period);

// The straight piece of a load that ends at its `i`th point, in bytes and seconds.
struct Segment {
  Segment(const Load& load, std::size_t i);

  double area(double span) const { return span * (rate + (slope * span / 2)); }

  Seconds start;
  double length;
  double rate;
  double slope;
};

// How long a rate that rises by `slope` each second takes to add up to `bytes`.
Seconds time_to_reach(double bytes, double rate, double slope);
// What a load asks for in its first `span`, and when it has asked for `bytes`, which may be never.
double bytes_asked(const Load& load, Seconds span);
Seconds time_to_ask(const Load& load, double bytes);

struct BuiltInLoad {
  std::string_view name;
  std::string_view summary;
  Load shape;  // with a peak of 1 byte a second

  Load with_peak(BytesPerSecond peak) const;
};

std::span<const BuiltInLoad> built_in_loads();

}  // namespace heapling
