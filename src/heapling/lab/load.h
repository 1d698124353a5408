// load.h: an allocation rate over time, for the simulator.
//
// Invariant "straight lines": a load has at least two points, from time 0 and never going back,
// and the rate runs straight between them. Two points at one time make a step. After the last
// point the load begins again.
#pragma once

#include <istream>
#include <span>
#include <string>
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

struct BuiltInLoad {
  std::string_view name;
  std::string_view summary;
  Load shape;  // with a peak of 1 byte a second

  Load with_peak(BytesPerSecond peak) const;
};

std::span<const BuiltInLoad> built_in_loads();

// A size per second: "2G", "500 MiB/s". Throws std::invalid_argument.
BytesPerSecond parse_allocation_rate(std::string_view text);

// CSV with the columns time and rate. A unit goes in the cell ("20ms", "2G") or in the heading
// ("time (ms)", "rate_MiB/s"); without one they are seconds and bytes a second. Lines that begin "#
// " are comments. Throws std::invalid_argument, naming the line and the cause.
Load read_load(std::istream& csv);

}  // namespace heapling
