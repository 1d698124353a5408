// cycle.h: the cycles in progress.
//
// A cycle changes only in a pause in which its queue is drained, and its phase is set before the
// queue is given work. So mutators, and any thread inside the queue, read it without a lock.
#pragma once

#include <atomic>
#include <optional>

#include "heapling/gc/concurrent/regions.h"
#include "heapling/gc/concurrent/work_queue.h"
#include "heapling/support/events/events.h"

namespace heapling::core {

struct Cycle {
  explicit Cycle(Scheduler& scheduler) : queue(scheduler) {}

  // kReset trails a cycle that has ended.
  bool running() const { return phase && phase != Phase::kReset; }
  Seconds work() const { return Seconds{work_seconds.load(std::memory_order_relaxed)}; }
  Seconds paced_work() const { return work() - paced_from; }
  void add_work(Seconds more) { work_seconds.fetch_add(more.count(), std::memory_order_relaxed); }
  PhaseEnded phase_until(Seconds now) const {
    return {record.cycle, record.kind, phase.value(), phase_start, now - phase_start};
  }

  // The record's `before` and `after` (support/events/events.h).
  void measure(Seconds time, const Regions& regions) {
    record.measured = time;
    record.before = regions.usage();
    taken_when_measured = regions.taken_by_mutators();
  }
  void measure_what_is_left(const Regions& regions, bool allocating_old) {
    record.after = regions.usage();
    Bytes& grown = allocating_old ? record.after.old : record.after.young;
    grown = grown - (regions.taken_by_mutators() - taken_when_measured);
  }

  std::optional<Phase> phase;  // the concurrent one; none before the first cycle
  WorkQueue queue;
  Seconds phase_start{};
  unsigned attempts = 0;      // of pauses to end it
  CycleEnded record;          // filled in as it goes
  Bytes taken_when_measured;  // by mutators, at record.measured

  // For pacing its marking, and then its evacuation: the work done before that began, the work that
  // it should take, and the memory that there was to do it in.
  Seconds paced_from{};
  Seconds expected_work{};
  Bytes runway;
  std::atomic<double> work_seconds{0};  // an estimate to its readers, so relaxed
};

struct CurrentCycles {
  explicit CurrentCycles(Scheduler& scheduler) : young(scheduler), major(scheduler) {}

  Cycle young;
  Cycle major;                 // or a full collection
  Cycle* evacuating = &young;  // or else the last that did
};

}  // namespace heapling::core
