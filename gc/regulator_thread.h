// regulator_thread.h: the thread that wakes on a timer, for all that must happen without
// allocation.
//
// Invariant "someone is watching": whatever the mutators do or fail to do, triggers are evaluated,
// a cycle makes progress, events reach their listeners and idle memory goes back to the kernel.
#pragma once

#include <memory>

#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

struct Collector;

class RegulatorThread {
 public:
  RegulatorThread(Collector& collector, Scheduler& scheduler)
      : gc_(collector), monitor_(scheduler) {}

  void start();
  void stop();

 private:
  void run();
  // Returns false at shutdown.
  bool sleep_until(Seconds time);
  void uncommit(Seconds idle_since);

  Collector& gc_;
  std::unique_ptr<Scheduler::Task> thread_;
  Monitor monitor_;
  bool stopping_ = false;
};

}  // namespace heapling::core
