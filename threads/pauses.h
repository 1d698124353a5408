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

struct PausesParts {
  Scheduler& scheduler;
  Safepoint& safepoint;
  Collector& collector;
  Requests& requests;
  const Waiters& waiters;
  Breakdown& breakdown;
};

class Pauses final : public Safepoint::Client, PausesParts {
 public:
  explicit Pauses(const PausesParts& parts) : PausesParts(parts) { safepoint.set_client(*this); }

  // Runs `look` with mutators and workers stopped, in whatever phase the cycles are. The caller
  // must not be a running mutator.
  void inspect(const std::function<void()>& look);
  // For running mutators.
  Phase last() const { return last_; }

  bool pause_due() override;
  void run_pause(Seconds requested, const MutatorState* runner) override;
  void wake_workers() override { collector.wake_workers(); }

 private:
  Phase last_ = Phase::kCleanup;
  bool inspecting_ = false;

  Lock lock_{scheduler};
  std::deque<std::packaged_task<void()>> inspections_;
};

}  // namespace heapling::core
