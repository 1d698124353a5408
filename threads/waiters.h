// waiters.h: the threads whose allocation has failed, and the collections that they escalate to.
//
// Invariant "waiters first": the pause that frees memory serves each waiter's exact request before
// any mutator can take a TLAB, so a newcomer cannot starve it into an early out-of-memory.
//
// Unless the collector never collects, a request is refused only in the pause of a full collection.
// That began after the request, because no pause can begin while the requester runs.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "heapling/support/events/cycle_statistics.h"
#include "heapling/threads/mutators.h"
#include "heapling/threads/requests.h"

namespace heapling::core {

class Waiters {
 public:
  Waiters(Scheduler& scheduler, Mutators& mutators, Requests& requests,
          const CycleStatistics& statistics)
      : mutators_(mutators), requests_(requests), statistics_(statistics), lock_(scheduler) {}

  // Returns the memory, which the thread must make an object of before its next safepoint; or null
  // if there is none.
  Object wait_for(MutatorState& thread, Words words);
  // Relaxed: it is read under the safepoint's lock, and whoever lowers it then takes that lock.
  bool grants_pending() const { return grants_.load(std::memory_order_relaxed) != 0; }

  // In a pause.
  bool any() const { return !queue_.empty(); }
  void cycle_ended(const CycleEnded& cycle);
  void serve();

 private:
  struct Waiter {
    std::optional<CycleKind> next() const { return collector.escalate(tried, words); }

    Collector& collector;
    Words words = 0;
    std::uint64_t ticket = 0;
    std::optional<CycleKind> tried{};
    bool answered = false;
    Object grant{};
  };

  void publish_need();
  void use_grant(MutatorState& thread, const Waiter& waiter);

  Mutators& mutators_;
  Requests& requests_;
  const CycleStatistics& statistics_;
  Lock lock_;  // among running mutators; a pause needs none
  std::vector<Waiter*> queue_;
  std::atomic<std::size_t> grants_{0};
};

}  // namespace heapling::core
