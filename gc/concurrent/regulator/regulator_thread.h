// regulator_thread.h: the thread that wakes on a timer, for all that must happen without
// allocation.
//
// Whatever the mutators do or fail to do, triggers are evaluated, a cycle makes progress, events
// reach their listeners and idle memory goes back to the kernel.
#pragma once

#include "heapling/gc/concurrent/regulator/regulator.h"
#include "heapling/heuristics/regulator_sleep.h"
#include "heapling/support/platform/timer_thread.h"

namespace heapling::core {

class RegulatorThread {
 public:
  RegulatorThread(const Settings& settings, Scheduler& scheduler, EventQueue& events,
                  const CycleStatistics& statistics, Regions& regions, Committer& committer,
                  Surveyor& surveyor, Workers& workers, Regulator& regulator, Breakdown& breakdown);

 private:
  // Returns the time of the next.
  Seconds look();
  void uncommit(Seconds now);

  const Settings& settings_;
  Scheduler& scheduler_;
  EventQueue& events_;
  const CycleStatistics& statistics_;
  Regions& regions_;
  Committer& committer_;
  Surveyor& surveyor_;
  Workers& workers_;
  Regulator& regulator_;
  Breakdown& breakdown_;
  RegulatorSleep sleep_{settings_.tuning};
  Bytes taken_;  // these two as of the last look
  Seconds work_{};
  Seconds progressed_{};
  Seconds allocated_at_{};
  Seconds searched_{};  // in vain, for memory to give back
  TimerThread thread_{scheduler_, "gc-regulator", [this] { return look(); }};
};

}  // namespace heapling::core
