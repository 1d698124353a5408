// collector.h: the parts of one heap's collector. Read cycles.h for how they work together.
//
// Invariant "lock order": safepoint, then regulator, then any one of the others. No thread polls,
// blocks or waits for a pause while it holds a lock.
#pragma once

#include <functional>
#include <memory>

#include "heapling/gc/agenda.h"
#include "heapling/gc/allocator.h"
#include "heapling/gc/assists.h"
#include "heapling/gc/cycles.h"
#include "heapling/gc/evacuator.h"
#include "heapling/gc/history.h"
#include "heapling/gc/marker.h"
#include "heapling/gc/mutators.h"
#include "heapling/gc/regulator.h"
#include "heapling/gc/regulator_thread.h"
#include "heapling/gc/roots.h"
#include "heapling/gc/safepoint.h"
#include "heapling/gc/survey.h"
#include "heapling/gc/verifier.h"
#include "heapling/gc/waiters.h"
#include "heapling/gc/workers.h"
#include "heapling/support/errors.h"
#include "heapling/support/events/event_queue.h"
#include "heapling/support/platform/host.h"

namespace heapling::core {

struct Collector {
  Collector(const Settings& wanted, const PolicyFactory& make_policy, Explainer explain);
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector();

  // Call this after changing anything that could make a pause due or give workers work.
  void poke() {
    safepoint.poke();
    workers.enlist();
  }
  // Returns once a cycle of this kind has run from beginning to end.
  void collect(MutatorState& thread, CycleKind kind);
  // Puts one on the agenda. Returns the kind that stands for it in this heap.
  CycleKind request(CycleKind kind);
  // Runs `look` with mutators and workers stopped, in whatever phase the cycles are. The caller
  // must not be a running mutator.
  void inspect(const std::function<void()>& look);
  Statistics statistics();
  void throw_if_forked() const {
    if (scheduler.forked()) throw UsageError{kForkedHeap};
  }

  void verify(Check check) {
    if (verifier) verifier->verify(check);
  }
  // Returns whether it put anything on the agenda.
  bool inject_faults(Phase reached);

  // In a pause: those of the mutators and the workers.
  template <class Visitor>
  void for_each_tracer(Visitor&& visit) {
    for (MutatorState* thread : safepoint.threads()) visit(thread->tracer);
    for (Tracer& tracer : workers.tracers()) visit(tracer);
  }

  const Settings settings;
  const Host host;
  const std::unique_ptr<Scheduler> owned_scheduler;
  Scheduler& scheduler = *owned_scheduler;
  EventQueue events{scheduler};

  // Memory.
  Regions regions{settings, scheduler};
  MarkBitmap bitmap{regions.reservation()};
  RememberedSet remembered{scheduler, settings.max_size};

  // Tracing.
  const std::unique_ptr<History> history;
  Marker marker{regions, bitmap, scheduler, history.get()};
  Evacuator evacuator{settings, regions, bitmap, remembered, scheduler, history.get()};
  Roots roots{scheduler, marker, evacuator};
  const std::unique_ptr<Verifier> verifier;

  // Cycles, and the threads that turn them.
  Agenda agenda{scheduler};
  Cycles cycles{*this, scheduler};
  Safepoint safepoint{scheduler, cycles, host.cpus};
  Mutators mutators{*this, scheduler};
  Allocator allocator{*this, settings, regions, scheduler};
  Waiters waiters{*this, settings, scheduler};
  Assists assists{*this};
  Workers workers{*this, scheduler};
  Surveyor surveyor{};
  Regulator regulator;
  RegulatorThread regulator_thread{*this, scheduler};
};

}  // namespace heapling::core
