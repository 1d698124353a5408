// timetable.h: when each request of a spec's thread is due, phase after phase. It reads no clock.
//
// A request is due when the area under the asked rate reaches the bytes that the phase has
// allocated so far. So a thread that was held up catches up, and the wait counts as latency. What
// is still owed when a phase's time is up is dropped.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "heapling/lab/spec.h"

namespace heapling {

// Summed over a phase's rounds.
struct PhaseTotals {
  std::uint64_t rounds = 0;
  Seconds time{};
  Bytes bytes{};
  double asked = 0;  // bytes, in that time

  PhaseTotals& operator+=(const PhaseTotals& more);
};

class Timetable {
 public:
  Timetable(std::span<const PhaseSpec> phases, std::uint64_t rounds)
      : phases_{phases}, rounds_{rounds}, totals_(phases.size()) {}

  // The first call starts the first phase.
  Turn next(Seconds now);
  // These three are about the request that next() has announced.
  std::size_t phase() const { return phase_; }
  Bytes room(Bytes wanted) const;
  void served(Bytes bytes) { allocated_ += bytes; }

  // With the phase under way, as far as it has come.
  PhaseTotals totals(std::size_t phase) const;
  // Of the rounds that have ended.
  const PhaseTotals& ended(std::size_t phase) const { return totals_[phase]; }

 private:
  std::span<const PhaseSpec> phases_;
  std::uint64_t rounds_;  // still to end
  std::vector<PhaseTotals> totals_;
  std::size_t phase_ = 0;
  std::optional<Seconds> start_;  // of the phase under way
  Seconds reached_{};
  Bytes allocated_{};
};

}  // namespace heapling
