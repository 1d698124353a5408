// cycle_statistics.h: numbers, times and counts cycles and pauses, and tells the listeners.
//
// It decides nothing. Every pause belongs to one cycle, and every cycle ends in a pause.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "heapling/support/events/event_queue.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

class CycleStatistics {
 public:
  CycleStatistics(Scheduler& scheduler, EventQueue& events)
      : scheduler_(scheduler), events_(events), lock_(scheduler) {}

  // In a pause, in this order. `runner` is the number of the mutator that runs it, or 0.
  void begin_pause(Seconds requested, std::uint32_t runner, const HeapUsage& usage, bool traces);
  CycleEnded begin_cycle(CycleKind kind, const Decision& cause);
  void announce(const CycleEnded& cycle);
  void end_cycle(const CycleEnded& cycle);
  // Returns the processor time that the pause took, less what count_work() has `counted`.
  Seconds end_pause(CycleEnded& cycle, Seconds counted = {});

  // In a pause. The collector fills in its `phase` and `after`.
  PhaseEnded& pause() { return pause_; }
  Seconds stopped_at() const { return stopped_at_; }
  void count_roots(std::size_t roots) { roots_ += roots; }
  void set_live(Bytes live) { live_ = live; }

  // For running mutators. Cycles are numbered as they begin, so one that is numbered `ticket` or
  // more began after next_cycle() gave that ticket.
  std::uint64_t next_cycle() const { return next_cycle_; }
  bool has_collected(CycleKind kind, std::uint64_t ticket) const {
    return collected_before_.at(static_cast<std::size_t>(kind)) > ticket;
  }

  // For any thread.
  void count_work(Seconds time) { work_.fetch_add(time.count(), std::memory_order_relaxed); }
  Seconds work() const { return Seconds{work_.load(std::memory_order_relaxed)}; }
  void count_out_of_memory();
  Statistics figures();

 private:
  Seconds runner_time() const;
  void count(const CycleEnded& cycle);

  Scheduler& scheduler_;
  EventQueue& events_;
  std::uint64_t next_cycle_ = 0;
  std::array<std::uint64_t, kCycleKinds> collected_before_{};
  PhaseEnded pause_;
  Seconds stopped_at_{};
  bool traces_ = false;    // this pause does, and so may be long
  Seconds runner_time_{};  // at its start
  std::size_t roots_ = 0;
  Bytes live_;
  std::atomic<double> work_{0};  // only adds up, so relaxed

  Lock lock_;
  Statistics figures_;
};

}  // namespace heapling::core
