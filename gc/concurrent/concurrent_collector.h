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

class ConcurrentCollector final : public Collector {
 public:
  ConcurrentCollector(const Services& services, const PolicyFactory& make_policy);
  void start() override;
  void stop() override;

  Range allocate_tlab(MutatorState& thread, Words needed, const TlabRequest& request) override;
  Object allocate_outside(Words words) override { return mutator_regions_.allocate_outside(words); }
  Words largest_in_tlab() const override { return regions.largest_regular(); }
  bool allocates_in_holes() const override { return mutator_regions_.in_holes(); }
  Bytes tlab_capacity() const override { return regulator_.tlab_capacity(); }
  Object before_allocation(MutatorState& thread, Header header) override;
  Bytes next_check(const MutatorState& thread) const override;
  std::optional<CycleKind> escalate(std::optional<CycleKind> tried, Words words) const override;
  void give_up_reserve() override { regions.set_reserve({}); }

  std::unique_ptr<CollectorState> attach() override { return std::make_unique<ThreadState>(); }
  void detach(MutatorState& thread, Range unused_tlab) override;
  void resume(MutatorState& thread, RootStack& roots) override;
  void wake_workers() override { workers_.enlist(); }
  bool assist_while_waiting(MutatorState& thread) override;
  bool assist_after_pause(MutatorState& thread) override;

  Object load_barrier(MutatorState& thread, Object loaded) override;
  void store_barrier(MutatorState& thread, AnySlot slot, Object overwritten,
                     Object stored) override;
  void global_barrier(MutatorState& thread, Object overwritten) override;
  Object weak_barrier(MutatorState& thread, ReferenceSlot handle) override;

  std::optional<CycleKind> request(CycleKind kind) override;
  bool pause_due() override { return cycles_.pause_due(); }
  Phase run_pause(Seconds requested, const MutatorState* runner) override;
  void hold_workers() override { workers_.hold(); }
  void release_workers() override { workers_.release(); }
  void check_triggers() override { regulator_.look(); }
  std::optional<Phase> step(MutatorState& thread,
                            const std::function<std::optional<Phase>()>& pause) override;

  const Reservation& memory() const override { return regions.reservation(); }
  HeapUsage usage() const override { return regions.usage(); }
  Extent extent_at(Offset place) override;
  Range objects_at(Offset place) override;
  std::vector<Range> unused_buffers() override;
  bool is_unmarked(Object object) const override { return marker.is_unmarked(object); }

 private:
  const Services with_;

 public:  // for the verifier and the tests
  Regions regions{with_.settings, with_.scheduler};
  RememberedSet remembered{with_.scheduler};
  Marker marker{regions, with_.scheduler, with_.observer};
  Holes holes{regions, marker, with_.scheduler, with_.observer};
  Evacuator evacuator{regions, marker, holes, remembered, with_.scheduler, with_.observer};
  void for_each_free_list(auto visit) { cycles_.for_each_free_list(visit); }

 private:
  CurrentCycles current_{with_.scheduler};
  RootScanner root_scanner_{with_.scheduler, marker, evacuator};
  Barriers barriers_{with_.scheduler, current_,       marker,         evacuator,
                     remembered,      with_.requests, with_.safepoint};
  Surveyor surveyor_{with_.scheduler, with_.events, regions, marker,
                     first_regions_shown(with_.settings)};
  ConcurrentWork work_{with_.scheduler, with_.events, with_.statistics, with_.breakdown, current_,
                       marker,          evacuator,    surveyor_,        with_.observer};
  Workers workers_{with_.settings, with_.scheduler, with_.safepoint, with_.statistics, work_};
  Regulator regulator_;
  MutatorRegions mutator_regions_{with_.settings, with_.scheduler, regions, holes, regulator_};
  AllocationFailures failures_{with_.settings, regions};
  Assists assists_{with_.settings, with_.scheduler, with_.safepoint, with_.mutators,
                   with_.requests, work_,           workers_,        regulator_};
  Cycles cycles_{{with_, regions, remembered, marker, holes, evacuator, root_scanner_,
                  mutator_regions_, current_, work_, workers_, regulator_, failures_}};
  std::optional<RegulatorThread> regulator_thread_;
};

}  // namespace heapling::core
