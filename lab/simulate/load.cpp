#include "heapling/lab/simulate/load.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "heapling/support/portable_math.h"

namespace heapling {
namespace {

Load shape(std::initializer_list<std::pair<double, double>> points, bool leaks = false) {
  Load load{.leaks = leaks};
  for (const auto& [time, rate] : points) load.points.push_back({Seconds{time}, {rate}});
  return load;
}

double area_within_period(const Load& load, Seconds span) {
  double area = 0;
  for (std::size_t i = 1; i < load.points.size(); ++i) {
    const Segment segment{load, i};
    area += segment.area(std::clamp((span - segment.start).count(), 0.0, segment.length));
  }
  return area;
}

}  // namespace

Load steady_load(BytesPerSecond rate) { return {{{{}, rate}, {Seconds{1}, rate}}}; }

Load two_level_load(BytesPerSecond from, BytesPerSecond to, Seconds period, Seconds width) {
  return {{{{}, from}, {period - width, from}, {period - width, to}, {period, to}}};
}

Load wave_load(BytesPerSecond from, BytesPerSecond to, Seconds period) {
  constexpr int kSegments = 32;
  Load wave;
  for (int i = 0; i <= kSegments; ++i) {
    const double part = static_cast<double>(i) / kSegments;
    const double height = std::max(0.0, 1 + portable::cos(std::numbers::pi * (2 * part - 1))) / 2;
    wave.points.push_back({period * part, {std::lerp(from.value, to.value, height)}});
  }
  return wave;
}

Segment::Segment(const Load& load, std::size_t i)
    : start{load.points[i - 1].time},
      length{(load.points[i].time - start).count()},
      rate{load.points[i - 1].rate.value},
      slope{length == 0 ? 0 : (load.points[i].rate.value - rate) / length} {}

// The quadratic's root, in the form that holds for no slope too.
Seconds time_to_reach(double bytes, double rate, double slope) {
  const double sum = rate + std::sqrt(std::max(0.0, (rate * rate) + (2 * slope * bytes)));
  return Seconds{sum == 0 ? 0 : 2 * bytes / sum};
}

double bytes_asked(const Load& load, Seconds span) {
  const double periods = std::floor(span / load.period());
  return (periods * area_within_period(load, load.period())) +
         area_within_period(load, span - (periods * load.period()));
}

Seconds time_to_ask(const Load& load, double bytes) {
  const double each = area_within_period(load, load.period());
  if (each == 0) return Seconds::max();
  const double periods = std::floor(bytes / each);
  double left = bytes - (periods * each);
  for (std::size_t i = 1; i < load.points.size(); ++i) {
    const Segment segment{load, i};
    const double area = segment.area(segment.length);
    if (left < area) {
      return (periods * load.period()) + segment.start +
             time_to_reach(left, segment.rate, segment.slope);
    }
    left -= area;
  }
  return (periods + 1) * load.period();
}

Load BuiltInLoad::with_peak(BytesPerSecond peak) const {
  Load load = shape;
  for (LoadPoint& point : load.points) point.rate.value *= peak.value;
  return load;
}

std::span<const BuiltInLoad> built_in_loads() {
  constexpr double kNever = 1e9;
  static const std::vector<BuiltInLoad> loads{
      {"steady", "the peak rate throughout", steady_load({1})},
      {"step", "a second at a tenth of the peak, then a second at the peak",
       two_level_load({0.1}, {1}, Seconds{2}, Seconds{1})},
      {"ramp", "450 ms of rest, then from nothing to the peak in 50 ms",
       shape({{0, 0}, {0.45, 0}, {0.5, 1}})},
      {"burst", "a twentieth of the peak, with 50 ms at the peak twice a second",
       two_level_load({0.05}, {1}, Seconds{0.5}, Seconds{0.05})},
      {"wave", "from nothing to the peak and back, once a second", wave_load({0}, {1}, Seconds{1})},
      {"leak", "steady, while live data grows to fill the heap", shape({{0, 1}, {1, 1}}, true)},
      {"idle", "a second at the peak, then nothing", shape({{0, 1}, {1, 1}, {1, 0}, {kNever, 0}})},
  };
  return loads;
}

}  // namespace heapling
