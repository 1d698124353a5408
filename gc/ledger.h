// ledger.h: the book-keeping of cycles and pauses: counts, events, and word to the regulator.
//
// Invariant "told once": every cycle that begins is ended once, here, whichever way it went. So no
// rare path can forget to serve the threads that wait for memory, or to teach the policy.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "heapling/gc/cycle.h"
#include "heapling/gc/mutator_state.h"
#include "heapling/heuristics/ladder.h"
#include "heapling/support/events/statistics.h"

namespace heapling::core {

class Ledger {
 public:
  Ledger(Collector& collector, Scheduler& scheduler) : gc_(collector), lock_(scheduler) {}

  // In a pause. Without a cause, a cycle takes the one on the agenda.
  PhaseEnded pause_began(Seconds requested, const MutatorState* runner);
  void begin(Cycle& cycle, CycleKind kind, std::optional<Decision> cause = {});
  void begin_phase(Cycle& cycle, Phase phase);
  void end_phase(Cycle& cycle);
  // In the pause that names what the cycle collects, before it frees anything.
  void measure(Cycle& cycle);
  void end(Cycle& cycle);
  // `in_slices` is the part of its runner's time that has been counted as slices of work.
  void pause_ended(PhaseEnded pause, Cycle& cycle, Seconds in_slices);
  void count_roots(std::size_t roots) { roots_ += roots; }

  // For running mutators. Cycles are numbered as they begin, so one that is numbered `ticket` or
  // more began after next_cycle() gave that ticket.
  std::uint64_t next_cycle() const { return next_cycle_; }
  bool has_collected(CycleKind kind, std::uint64_t ticket) const {
    return collected_before_.at(static_cast<std::size_t>(kind)) > ticket;
  }

  // For any thread.
  static PhaseEnded phase_until(const Cycle& cycle, Seconds now);
  void count_work(Seconds time) { work_.fetch_add(time.count(), std::memory_order_relaxed); }
  Seconds work() const { return Seconds{work_.load(std::memory_order_relaxed)}; }
  void count_out_of_memory();
  void add_statistics(Statistics& statistics);

 private:
  void count(const CycleEnded& record);

  Collector& gc_;
  std::uint64_t next_cycle_ = 0;
  std::array<std::uint64_t, 3> collected_before_{};
  std::size_t roots_ = 0;
  Seconds pause_requested_{};
  Seconds pause_start_{};
  Seconds runner_time_{};        // the processor time of the pause's runner, at its start
  bool ended_ = false;           // this pause's cycle, in this pause
  std::atomic<double> work_{0};  // only adds up, so relaxed

  Lock lock_;
  Statistics statistics_;
};

}  // namespace heapling::core
