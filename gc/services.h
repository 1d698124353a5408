// services.h: the parts of a heap that are the same whatever its collector.
//
// A collector is given them all when it is made, and passes each of its classes only those it uses.
#pragma once

#include "heapling/support/platform/host.h"
#include "heapling/threads/allocator.h"
#include "heapling/threads/observer.h"

namespace heapling::core {

struct Services {
  const Settings& settings;
  Scheduler& scheduler;
  EventQueue& events;
  Roots& roots;
  Safepoint& safepoint;
  Breakdown& breakdown;
  Requests& requests;
  CycleStatistics& statistics;
  Mutators& mutators;
  Waiters& waiters;
  Allocator& allocator;
  Observer* observer;  // usually null
};

}  // namespace heapling::core
