// event_queue.h: carries events from where they happen to the listeners.
//
// post() only appends. With no listener it does not even that.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <exception>
#include <thread>
#include <vector>

#include "heapling/support/events/events.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

class EventQueue {
 public:
  explicit EventQueue(Scheduler& scheduler)
      : limit_(scheduler.deterministic() ? SIZE_MAX : (2_MiB).count),
        queue_lock_(scheduler),
        delivery_lock_(scheduler) {}

  void add(Listener& listener);
  // Delivers what is queued first, so the listener misses nothing.
  void remove(Listener& listener);
  bool listening() const { return listening_.load(std::memory_order_relaxed); }
  // Whether it is time for a survey. Each phase has a timer of its own, or a short one would never
  // be seen.
  bool survey_due(Seconds now, std::optional<Phase> during);
  bool wants_trigger_record() const { return trigger_record_.load(std::memory_order_relaxed); }

  void post(Event event);
  // Whoever makes events should wait_for_room() before making more. Never under a schedule: there a
  // slow listener stops every thread anyway, and listening must not change the run.
  bool is_full() const { return bytes_.load(std::memory_order_relaxed) > limit_; }
  void wait_for_room();
  void deliver() noexcept;
  // Delivers, then throws what a listener has thrown since the last call, if any has.
  void flush();

 private:
  std::atomic<bool> listening_{false};                    // a hint: the locks order everything else
  std::atomic<Seconds> survey_interval_{Seconds::max()};  // likewise
  std::array<std::atomic<Seconds>, static_cast<std::size_t>(Phase::kFull) + 2> last_survey_{};
  std::atomic<bool> trigger_record_{false};
  std::atomic<std::size_t> bytes_{0};  // in the queue; a hint too
  std::size_t limit_;
  Monitor queue_lock_;
  std::vector<Event> spare_;  // under delivery_lock_: it takes turns with the next
  std::vector<Event> queue_;
  std::thread::id delivering_;
  Lock delivery_lock_;
  std::vector<Listener*> listeners_;
  std::exception_ptr failure_;
};

}  // namespace heapling::core
