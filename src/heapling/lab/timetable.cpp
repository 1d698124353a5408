#include "heapling/lab/timetable.h"

#include <algorithm>
#include <cmath>

namespace heapling {
namespace {

constexpr Seconds kNever = Seconds::max();

// The straight piece of a load that ends at its `i`th point.
struct Segment {
  Segment(const Load& load, std::size_t i)
      : start{load.points[i - 1].time},
        length{(load.points[i].time - start).count()},
        rate{load.points[i - 1].rate.value},
        slope{length == 0 ? 0 : (load.points[i].rate.value - rate) / length} {}

  double area(double span) const { return span * (rate + (slope * span / 2)); }
  // The inverse of area(), in the form of the quadratic's root that holds for no slope too.
  double span(double area) const {
    const double sum = rate + std::sqrt(std::max(0.0, (rate * rate) + (2 * slope * area)));
    return sum == 0 ? 0 : 2 * area / sum;
  }

  Seconds start;
  double length;
  double rate;
  double slope;
};

double area_within_period(const Load& load, Seconds span) {
  double area = 0;
  for (std::size_t i = 1; i < load.points.size(); ++i) {
    const Segment segment{load, i};
    area += segment.area(std::clamp((span - segment.start).count(), 0.0, segment.length));
  }
  return area;
}

}  // namespace

double bytes_asked(const Load& load, Seconds span) {
  const double periods = std::floor(span / load.period());
  return (periods * area_within_period(load, load.period())) +
         area_within_period(load, span - (periods * load.period()));
}

Seconds time_to_ask(const Load& load, double bytes) {
  const double each = area_within_period(load, load.period());
  if (each == 0) return kNever;
  const double periods = std::floor(bytes / each);
  double left = bytes - (periods * each);
  for (std::size_t i = 1; i < load.points.size(); ++i) {
    const Segment segment{load, i};
    const double area = segment.area(segment.length);
    if (left < area) return (periods * load.period()) + segment.start + Seconds{segment.span(left)};
    left -= area;
  }
  return (periods + 1) * load.period();
}

PhaseTotals& PhaseTotals::operator+=(const PhaseTotals& more) {
  rounds += more.rounds;
  time += more.time;
  bytes += more.bytes;
  asked += more.asked;
  return *this;
}

Turn Timetable::next(Seconds now) {
  if (rounds_ == 0) return {now, Turn::Step::kEnd};
  if (!start_) start_ = now;
  const PhaseSpec& phase = phases_[phase_];
  const Seconds time_up = phase.time ? *start_ + *phase.time : kNever;
  const bool full = phase.bytes && allocated_ >= *phase.bytes;
  // A full phase ends when its last byte is due. The byte after that may lie beyond a rest.
  const double bytes = as_double(full ? *phase.bytes - 1_B : allocated_);
  const Seconds due = phase.load ? *start_ + time_to_ask(*phase.load, bytes) : now;
  reached_ = std::min(now, time_up);
  if (!full && std::max(now, due) < time_up) return {due};
  if (const Seconds end = std::min(due, time_up); now < end) return {end, Turn::Step::kWait};

  totals_[phase_] = totals(phase_);
  start_ = reached_;  // not `now`, so that groups whose phases are timed alike stay in step
  allocated_ = {};
  phase_ = (phase_ + 1) % phases_.size();
  if (phase_ == 0) --rounds_;
  return {now, Turn::Step::kWait};
}

Bytes Timetable::room(Bytes wanted) const {
  const std::optional<Bytes>& bound = phases_[phase_].bytes;
  return bound ? std::min(wanted, *bound - allocated_) : wanted;
}

PhaseTotals Timetable::totals(std::size_t phase) const {
  PhaseTotals sum = totals_[phase];
  if (phase != phase_ || rounds_ == 0 || !start_) return sum;
  const std::optional<Load>& load = phases_[phase].load;
  const Seconds time = reached_ - *start_;
  return sum += {1, time, allocated_, load ? bytes_asked(*load, time) : 0};
}

}  // namespace heapling
