// concurrent_work.h: does the work of the concurrent phases, a slice at a time.
//
// Workers, assisting mutators and the runner of a degenerated pause all come here, each with a
// tracer of its own. A slice is not a safepoint, and gives back whatever it has not done.
#pragma once

#include <atomic>

#include "heapling/gc/concurrent/cycle.h"
#include "heapling/gc/concurrent/evacuator.h"
#include "heapling/gc/concurrent/marker.h"
#include "heapling/gc/concurrent/regulator/survey.h"
#include "heapling/support/events/cycle_statistics.h"
#include "heapling/threads/breakdown.h"

namespace heapling::core {

struct Slice {
  Seconds length{};
  const MutatorState* mutator = nullptr;  // a pause request to it ends the slice early
};

struct SliceDone {
  explicit operator bool() const { return entered; }

  bool entered = false;  // there was something to do
  bool pause_may_be_due = false;
  Seconds took{};
  Seconds busy{};  // the part of that on a processor
};

struct ConcurrentWork {
  // A pause that failed, as when the system refused it memory, may have left a cycle half begun.
  bool has_work() const {
    return (cycles.young.queue.has_work() || cycles.major.queue.has_work()) && !breakdown.broken();
  }
  // One slice of whichever cycle is next in turn.
  SliceDone work(Tracer& tracer, const Slice& slice);
  SliceDone work_on(Cycle& cycle, Tracer& tracer, const Slice& slice);

  Scheduler& scheduler;
  EventQueue& events;
  CycleStatistics& statistics;
  Breakdown& breakdown;
  CurrentCycles& cycles;
  Marker& marker;
  Evacuator& evacuator;
  Surveyor& surveyor;
  Observer* observer;
  std::atomic<unsigned> turn{0};  // only steers, so relaxed
};

}  // namespace heapling::core
