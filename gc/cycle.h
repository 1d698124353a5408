// cycle.h: one cycle in progress.
//
// Invariant "phase before work": a cycle changes only in a pause in which its job is drained, and
// its phase is set before the job is given work. So mutators, and any thread inside the job, read
// it without a lock.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "heapling/gc/job.h"
#include "heapling/support/events/events.h"

namespace heapling::core {

struct Cycle {
  explicit Cycle(Scheduler& scheduler) : job(scheduler) {}

  // kReset trails a cycle that has ended.
  bool running() const { return phase && phase != Phase::kReset; }
  Seconds work() const { return Seconds{work_seconds.load(std::memory_order_relaxed)}; }
  Seconds paced_work() const { return work() - paced_from; }
  void add_work(Seconds more) { work_seconds.fetch_add(more.count(), std::memory_order_relaxed); }

  std::optional<Phase> phase;  // the concurrent one; none before the first cycle
  Job job;
  std::array<std::size_t, 3> chores{};  // how many of each kind the job began with
  Seconds phase_start{};
  CycleEnded record;          // filled in as it goes
  Bytes taken_when_measured;  // by mutators, at record.measured

  // For pacing its marking, and then its evacuation: the work done before that began, the work that
  // it should take, and the memory that there was to do it in.
  Seconds paced_from{};
  Seconds expected_work{};
  Bytes runway;
  Bytes set_aside;                      // from marking's runway, for the copies
  std::atomic<double> work_seconds{0};  // an estimate to its readers, so relaxed
};

}  // namespace heapling::core
