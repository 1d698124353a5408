// timer_thread.h: a thread that does one thing now and again, until it is destroyed.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

class TimerThread {
 public:
  // tick() returns the time of its next call.
  TimerThread(Scheduler& scheduler, const std::string& name, std::function<Seconds()> tick)
      : monitor_(scheduler), thread_(scheduler.start(name, [this, run = std::move(tick)] {
          for (Seconds next{}; sleep_until(next);) next = run();
        })) {}
  TimerThread(const TimerThread&) = delete;
  TimerThread& operator=(const TimerThread&) = delete;
  ~TimerThread() {
    const std::scoped_lock guard{monitor_};
    stopping_ = true;
    monitor_.notify_all();
  }

 private:
  bool sleep_until(Seconds time) {
    const std::scoped_lock guard{monitor_};
    return !monitor_.wait_until([&] { return stopping_; }, time);
  }

  Monitor monitor_;
  bool stopping_ = false;
  std::unique_ptr<Scheduler::Task> thread_;  // last, so that it ends before the rest goes
};

}  // namespace heapling::core
