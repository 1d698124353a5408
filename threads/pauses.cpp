#include "heapling/threads/pauses.h"

#include <utility>

namespace heapling::core {

void Pauses::inspect(const std::function<void()>& look) {
  std::future<void> result;
  {
    const std::scoped_lock guard{lock_};
    result = inspections_.emplace_back(look).get_future();
  }
  const auto done = [&] { return result.wait_for(Seconds{}) == std::future_status::ready; };
  safepoint.poke();
  collector.wake_workers();
  while (!done()) safepoint.await(done);
  result.get();
}

bool Pauses::pause_due() {
  // A thread that was given memory in the last pause has yet to make an object of it.
  if (waiters.grants_pending()) return false;
  {
    const std::scoped_lock guard{lock_};
    inspecting_ = !inspections_.empty();
  }
  if (inspecting_) return true;
  const bool held = requests.stepping() && !requests.step_allowed && !requests.need();
  return !held && !breakdown.broken() && collector.pause_due();
}

void Pauses::run_pause(Seconds requested, const MutatorState* runner) {
  if (inspecting_) {
    std::unique_lock guard{lock_};
    std::packaged_task<void()> inspection = std::move(inspections_.front());
    inspections_.pop_front();
    guard.unlock();
    collector.hold_workers();
    inspection();  // its exception goes to the thread that asked
    return collector.release_workers();
  }
  try {
    last_ = collector.run_pause(requested, runner);
    requests.step_allowed = false;
  } catch (...) {
    breakdown.break_down();
  }
}

}  // namespace heapling::core
