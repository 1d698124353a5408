// pauses.h: decides what the next pause is for: a look at the heap, or the collector.
#pragma once

#include <deque>
#include <functional>
#include <future>

#include "heapling/threads/breakdown.h"
#include "heapling/threads/collector.h"
#include "heapling/threads/requests.h"
#include "heapling/threads/safepoint.h"
#include "heapling/threads/waiters.h"

namespace heapling::core {

class Pauses final : public Safepoint::Client {
 public:
  Pauses(Scheduler& scheduler, Safepoint& safepoint, Collector& collector, Requests& requests,
         const Waiters& waiters, Breakdown& breakdown);

  // Runs `look` with mutators and workers stopped, in whatever phase the cycles are. The caller
  // must not be a running mutator.
  void inspect(const std::function<void()>& look);
  // For running mutators.
  Phase last() const { return last_; }

  bool pause_due() override;
  void run_pause(Seconds requested, const MutatorState* runner) override;

 private:
  Safepoint& safepoint_;
  Collector& collector_;
  Requests& requests_;
  const Waiters& waiters_;
  Breakdown& breakdown_;
  Phase last_ = Phase::kCleanup;
  bool inspecting_ = false;

  Lock lock_;
  std::deque<std::packaged_task<void()>> inspections_;
};

}  // namespace heapling::core
