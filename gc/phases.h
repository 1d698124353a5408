// phases.h: what the concurrent phases do, a slice at a time.
//
// Invariant "anyone may work": workers, assisting mutators and the runner of a degenerated pause
// all call work_on(), with a tracer of their own. It is not a safepoint, and gives back whatever it
// has not done.
#pragma once

#include <cstddef>

#include "heapling/gc/cycle.h"
#include "heapling/gc/mutator_state.h"

namespace heapling::core {

struct Slice {
  Seconds length{};
  const MutatorState* mutator = nullptr;  // a pause request to it ends the slice early
};

// In the pause that opens the cycle's phase.
std::size_t count_chores(Collector& gc, Cycle& cycle);

struct SliceDone {
  explicit operator bool() const { return entered; }

  bool entered = false;  // there was something to do
  bool pause_may_be_due = false;
  Seconds took{};
  Seconds busy{};  // the part of that on a processor
};

SliceDone work_on(Collector& gc, Cycle& cycle, Tracer& tracer, const Slice& slice) noexcept;

}  // namespace heapling::core
