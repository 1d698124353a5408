#include "heapling/lab/spec/timetable.h"

#include <algorithm>

namespace heapling {
namespace {

constexpr Seconds kNever = Seconds::max();

}  // namespace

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
