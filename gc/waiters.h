// waiters.h: the threads whose allocation has failed, and the ladder that they climb.
//
// Invariant "waiters first": the pause that frees memory serves each waiter's exact request before
// any mutator can take a TLAB, so a newcomer cannot starve it into an early out-of-memory.
// Invariant "full before failure": a request is refused only in the pause of a full collection,
// which began after the request because no pause can while the requester runs.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "heapling/gc/mutator_state.h"
#include "heapling/heuristics/ladder.h"
#include "heapling/support/events/events.h"

namespace heapling::core {

class Waiters {
 public:
  Waiters(Collector& collector, const Settings& settings, Scheduler& scheduler)
      : gc_(collector), ladder_(settings), lock_(scheduler) {}

  // Returns the memory, which the thread must make an object of before its next safepoint; or null
  // if there is none.
  Object wait_for(MutatorState& thread, Words words);
  // Relaxed: it is read under the safepoint's lock, and whoever lowers it then takes that lock.
  bool grants_pending() const { return grants_.load(std::memory_order_relaxed) != 0; }

  // In a pause.
  void note_occupancy();
  void cycle_ended(const CycleEnded& cycle);
  void serve();

 private:
  struct Waiter {
    Words words = 0;
    std::uint64_t ticket = 0;
    std::optional<Rung> tried{};
    bool answered = false;
    Object grant{};
  };

  Rung next_rung(const Waiter& waiter) const;
  void publish_need();
  Occupancy occupancy() const;

  Collector& gc_;
  Ladder ladder_;
  Occupancy before_;
  Lock lock_;  // among running mutators; a pause needs none
  std::vector<Waiter*> queue_;
  std::atomic<unsigned> grants_{0};
};

}  // namespace heapling::core
