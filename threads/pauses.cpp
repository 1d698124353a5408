#include "heapling/threads/pauses.h"

#include <chrono>
#include <utility>

namespace heapling::core {

Pauses::Pauses(Scheduler& scheduler, Safepoint& safepoint, Collector& collector, Requests& requests,
               const Waiters& waiters, Breakdown& breakdown)
    : safepoint_(safepoint),
      collector_(collector),
      requests_(requests),
      waiters_(waiters),
      breakdown_(breakdown),
      lock_(scheduler) {
  safepoint.set_client(*this);
}

void Pauses::inspect(const std::function<void()>& look) {
  std::future<void> result;
  {
    const std::scoped_lock guard{lock_};
    result = inspections_.emplace_back(look).get_future();
  }
  for (;;) {
    const std::uint64_t seen = safepoint_.pauses();
    safepoint_.poke();
    collector_.wake_workers();
    if (result.wait_for(std::chrono::seconds{0}) == std::future_status::ready) break;
    safepoint_.await_pause(seen);
  }
  result.get();
}

bool Pauses::pause_due() {
  // A thread that was given memory in the last pause has yet to make an object of it.
  if (waiters_.grants_pending()) return false;
  {
    const std::scoped_lock guard{lock_};
    inspecting_ = !inspections_.empty();
  }
  if (inspecting_) return true;
  const bool held = requests_.stepping() && !requests_.step_allowed && !requests_.need();
  return !held && !breakdown_.broken() && collector_.pause_due();
}

void Pauses::run_pause(Seconds requested, const MutatorState* runner) {
  if (inspecting_) {
    std::unique_lock guard{lock_};
    std::packaged_task<void()> inspection = std::move(inspections_.front());
    inspections_.pop_front();
    guard.unlock();
    collector_.hold_workers();
    inspection();  // its exception goes to the thread that asked
    return collector_.release_workers();
  }
  try {
    last_ = collector_.run_pause(requested, runner);
    requests_.step_allowed = false;
  } catch (...) {
    breakdown_.break_down();
  }
}

}  // namespace heapling::core
