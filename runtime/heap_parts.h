// heap_parts.h: all that one heap is made of, in the order in which it is built.
//
// This is where a collector and an observer are connected to the threads. Only the public API
// sees it whole: each part below is given just the parts that it uses.
#pragma once

#include <memory>

#include "heapling/gc/collectors.h"
#include "heapling/gc/services.h"
#include "heapling/heuristics/policy.h"
#include "heapling/inspect/inspector.h"
#include "heapling/threads/pauses.h"

namespace heapling::core {

struct HeapParts {
  HeapParts(const Settings& wanted, const PolicyFactory& policy, const CollectorFactory& own);
  HeapParts(const HeapParts&) = delete;
  HeapParts& operator=(const HeapParts&) = delete;
  ~HeapParts();

  HeapView view() { return {*collector, roots, safepoint, scheduler}; }
  // Asks for a cycle. Returns the kind that stands for it with this collector, if any does.
  std::optional<CycleKind> request(CycleKind kind);

  const Settings settings;
  const std::unique_ptr<Scheduler> owned_scheduler;
  Scheduler& scheduler = *owned_scheduler;
  EventQueue events{scheduler};

  Roots roots{scheduler};
  Safepoint safepoint{scheduler, host_for(settings).cpus};
  Breakdown breakdown{safepoint};
  Requests requests{scheduler};
  CycleStatistics statistics{scheduler, events};
  Mutators mutators{{scheduler, events, roots, safepoint, breakdown}};
  Waiters waiters{scheduler, mutators, requests, statistics};
  Allocator allocator{{settings, scheduler, events, safepoint, waiters, statistics}};

  const std::unique_ptr<Inspector> inspector;  // usually null
  const std::unique_ptr<Collector> collector;
  Pauses pauses{{scheduler, safepoint, *collector, requests, waiters, breakdown}};

 private:
  std::unique_ptr<Collector> make_collector(const PolicyFactory& policy,
                                            const CollectorFactory& make);
};

}  // namespace heapling::core
