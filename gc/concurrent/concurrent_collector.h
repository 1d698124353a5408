// concurrent_collector.h: builds the concurrent collector from its parts, and passes each of the
// runtime's calls to the part that answers it. Read cycles.h for how they work together.
//
// No thread polls, blocks or waits for a pause while it holds a lock. A pause itself runs without
// the safepoint's lock, and takes the regulator's before any other.
#pragma once

#include "heapling/gc/concurrent/barriers.h"
#include "heapling/gc/concurrent/cycles.h"
#include "heapling/gc/concurrent/regulator/assists.h"
#include "heapling/gc/concurrent/regulator/regulator_thread.h"

namespace heapling::core {

class ConcurrentCollector final : public Collector, Services {
 public:
  ConcurrentCollector(const Services& services, const PolicyFactory& make_policy);
  void start() override;
  void stop() override;

  Range allocate_tlab(MutatorState& thread, Words needed, const TlabRequest& request) override {
    return mutator_regions_.allocate_tlab(thread, needed, request);
  }
  Object allocate_outside(Words words) override { return mutator_regions_.allocate_outside(words); }
  Words largest_in_tlab() const override { return regions.largest_regular(); }
  bool allocates_in_holes() const override { return mutator_regions_.in_holes(); }
  Bytes tlab_capacity() const override { return regulator_.tlab_capacity(); }
  Object before_allocation(MutatorState& thread, Header header) override;
  Bytes next_check(const MutatorState& thread) const override {
    return assists_.next_check(thread);
  }
  std::optional<CycleKind> escalate(std::optional<CycleKind> tried, Words words) const override {
    return failures_.escalate(tried, words);
  }
  void give_up_reserve() override { regions.set_reserve({}); }

  std::unique_ptr<CollectorState> attach() override { return std::make_unique<ThreadState>(); }
  void detach(MutatorState& thread, Range unused_tlab) override;
  void resume(MutatorState& thread, RootStack& stack) override;
  void wake_workers() override { workers_.enlist(); }
  bool assist_while_waiting(MutatorState& thread) override {
    return assists_.help_while_waiting(thread);
  }
  bool assist_after_pause(MutatorState& thread) override {
    return assists_.finish_if_small(thread);
  }

  Object load_barrier(MutatorState& thread, Object loaded) override {
    return barriers_.on_load(loaded, tracer_of(thread));
  }
  void store_barrier(MutatorState& thread, AnySlot slot, Object overwritten,
                     Object stored) override {
    barriers_.on_store(slot, overwritten, stored, tracer_of(thread));
  }
  void global_barrier(MutatorState& thread, Object overwritten) override {
    barriers_.log_for_marking(overwritten, tracer_of(thread));
  }
  Object weak_barrier(MutatorState& thread, ReferenceSlot handle) override {
    return barriers_.on_weak_load(handle, tracer_of(thread));
  }

  std::optional<CycleKind> request(CycleKind kind) override;
  bool pause_due() override { return cycles_.pause_due() && regulator_.allow_pause(); }
  Phase run_pause(Seconds requested, const MutatorState* runner) override;
  void hold_workers() override { regulator_.hold_workers(); }
  void release_workers() override { workers_.release(); }
  std::optional<Phase> step(MutatorState& thread,
                            const std::function<std::optional<Phase>()>& pause) override;

  const Reservation& memory() const override { return regions.reservation(); }
  HeapUsage usage() const override { return regions.usage(); }
  Extent extent_at(Offset place) override;
  Range objects_at(Offset place) override;
  std::vector<Range> unused_buffers() override;
  bool is_unmarked(Object object) const override { return marker.is_unmarked(object); }

  // For the verifier and the tests.
  Regions regions{settings, scheduler};
  RememberedSet remembered{scheduler};
  Marker marker{regions, scheduler, observer};
  Holes holes{regions, marker, scheduler, observer};
  Evacuator evacuator{{regions, marker, holes, remembered, scheduler, observer}};
  void for_each_free_list(auto visit) { cycles_.for_each_free_list(visit); }

 private:
  CurrentCycles current_{scheduler};
  RootScanner root_scanner_{scheduler, roots, marker, evacuator};
  Barriers barriers_{scheduler, current_, marker, evacuator, remembered, requests, safepoint};
  Surveyor surveyor_{scheduler, events, regions, marker, first_regions_shown(settings)};
  ConcurrentWork work_{scheduler, events,    statistics, breakdown, current_,
                       marker,    evacuator, surveyor_,  observer};
  Committer committer_{scheduler, regions};
  Workers workers_{settings, scheduler, safepoint, statistics, work_, committer_};
  Regulator regulator_;
  MutatorRegions mutator_regions_{{settings, scheduler, regions, holes, regulator_}};
  AllocationFailures failures_{settings, regions};
  Assists assists_{settings, scheduler, safepoint,  mutators,  requests,
                   work_,    workers_,  regulator_, committer_};
  Cycles cycles_{{static_cast<const Services&>(*this), regions, remembered, marker, holes,
                  evacuator, root_scanner_, mutator_regions_, current_, work_, workers_, regulator_,
                  committer_, failures_}};
  std::optional<RegulatorThread> regulator_thread_;
};

}  // namespace heapling::core
