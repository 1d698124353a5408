#include "heapling/heuristics/cycle_time.h"

namespace heapling {

void CycleTime::add(const Outcome& outcome, double margin) {
  if (outcome.kind == CycleKind::kFull) return;
  const bool abbreviated = outcome.concurrent() && outcome.abbreviated;
  abbreviated_streak_ = abbreviated ? abbreviated_streak_ + 1 : 0;
  // A cycle cut short may only raise the estimates, unless such cycles have become the rule:
  // then one slow cycle would hold the estimates up for ever.
  const bool typical = (outcome.concurrent() && !abbreviated) || abbreviated_streak_ > kPoints;
  const double duration = outcome.duration.count();

  if (typical || (abbreviated && duration > average_.mean())) {
    average_.add(duration);
  }
  if (typical || outcome.duration > predict(outcome.start, margin)) {
    points_.add({.time = outcome.start.count(), .value = duration});
    trend_ = fit_line(points_.values());
  }
}

Seconds CycleTime::average(double margin) const {
  return Seconds{average_.mean() + margin * average_.deviation()};
}

Seconds CycleTime::predict(Seconds start, double margin) const {
  const auto points = points_.values();
  if (points.empty()) return {};
  const double furthest = points.back().time + (points.back().time - points.front().time);
  const double longest = std::ranges::max(points, {}, &Reading::value).value;
  const double time = trend_.at(std::min(start.count(), furthest)) + margin * trend_.deviation;
  return Seconds{std::clamp(time, 0.0, 2 * longest)};
}

}  // namespace heapling
