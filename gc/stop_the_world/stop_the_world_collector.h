// stop_the_world_collector.h: all that such a collector does, apart from its algorithm.
//
// It turns a StopTheWorld, which knows only allocate() and collect(), into a Collector. A cycle is
// one pause, and starts only when an allocation fails or the program asks.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "heapling/gc/services.h"
#include "heapling/gc/stop_the_world/stopped_heap.h"
#include "heapling/heuristics/regulator_sleep.h"
#include "heapling/support/platform/timer_thread.h"

namespace heapling::core {

class StopTheWorldCollector final : public Collector, Services {
 public:
  StopTheWorldCollector(const Services& services, const CollectorFactory& make);
  ~StopTheWorldCollector() override;
  void start() override;
  void stop() override { timer_.reset(); }

  Range allocate_tlab(MutatorState& thread, Words needed, const TlabRequest& request) override;
  Object allocate_outside(Words words) override;
  Words largest_in_tlab() const override { return words_in(settings.region_size) / 2; }
  Bytes tlab_capacity() const override { return tlab_capacity_; }
  Object before_allocation(MutatorState& thread, Header header) override;
  std::optional<CycleKind> escalate(std::optional<CycleKind> tried, Words words) const override;

  std::unique_ptr<CollectorState> attach() override;
  void detach(MutatorState& thread, Range unused_tlab) override;

  void store_barrier(MutatorState& thread, AnySlot slot, Object overwritten,
                     Object stored) override;
  Object weak_barrier(MutatorState& thread, ReferenceSlot handle) override;

  std::optional<CycleKind> request(CycleKind kind) override;
  bool pause_due() override;
  Phase run_pause(Seconds requested, const MutatorState* runner) override;

  const Reservation& memory() const override { return heap_.spaces.memory(); }
  HeapUsage usage() const override;
  Extent extent_at(Offset place) override { return heap_.spaces.extent_at(place); }
  Range objects_at(Offset place) override;

  // For the verifier.
  const StoppedHeap& heap() const { return heap_; }

 private:
  Range allocate(Words least, Words wanted);
  void collect(CycleEnded& cycle, Phase name);
  Seconds look();
  void survey(std::optional<Phase> during, std::optional<CycleKind> collecting = {});
  void publish_usage();

  // Whoever holds this may call the algorithm, and touch what follows.
  Lock lock_{scheduler};
  StoppedHeap heap_{settings, roots, observer};
  std::unique_ptr<StopTheWorld> algorithm_;
  std::vector<Range> spare_tlabs_;  // the tails of threads that have left
  Bytes taken_;                     // by mutators, so far
  Bytes taken_at_cycle_;
  Bytes taken_at_look_;

  // These change only in a pause.
  bool collects_;
  Bytes tlab_capacity_ = settings.max_size / 2;
  // The usage, for any thread. It publishes nothing, so relaxed.
  std::atomic<Bytes> young_;
  std::atomic<Bytes> old_;
  std::atomic<Bytes> committed_;

  RegulatorSleep sleep_{settings.tuning};
  std::optional<TimerThread> timer_;
};

}  // namespace heapling::core
