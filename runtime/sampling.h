// sampling.h: connects the allocation slow path to the profile, the listener and the recordings.
//
// An allocation is reported after its constructor has run, so whoever hears of it finds a real
// object.
//
// A sampled object is followed through a weak handle that is never read through the barrier, which
// during a cycle would mark or copy its target.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "heapling/runtime/mutator.h"
#include "heapling/sampler/recorder.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling {

// Runs on the allocating thread, inside make(), and may use the heap. It is not told of the samples
// that it causes itself.
using SampleListener = std::function<void(Mutator&, const HeapSample&, Ref<Any>)>;

// What a profile counts as live.
enum class Liveness : std::uint8_t {
  kUncollected,  // whatever no cycle has yet found dead
  kReachable,    // exactly what is reachable, at the price of tracing the heap in a pause
  kAsBefore,     // what the last profile counted
};

// While it lives, the allocations of this thread or fiber carry the embedder's own stack.
class StackSource {
 public:
  // Gives the innermost `depth` frames, innermost first. It may read objects, but is no safepoint.
  using Frames = std::function<std::vector<StackFrame>(std::size_t depth)>;

  StackSource(Mutator& m, Frames frames);
  StackSource(const StackSource&) = delete;
  StackSource& operator=(const StackSource&) = delete;
  ~StackSource();

  const Frames frames;

 private:
  core::MutatorCore& thread_;
  const core::RootStack* stack_;
  const StackSource* outer_;
};

namespace core {

struct HeapParts;

class Sampling {
 public:
  explicit Sampling(HeapParts& heap);
  Sampling(const Sampling&) = delete;
  Sampling& operator=(const Sampling&) = delete;
  ~Sampling();

  // A running thread calls these for itself.
  void attach(MutatorCore& thread) const;
  void detach(MutatorCore& thread);
  // For every allocation that took the slow path. Returns where the object is afterwards.
  Object report(Mutator& m, const SlowAllocation& allocation);

  // In a pause.
  void set_interval(std::optional<Bytes> interval);
  std::optional<Bytes> interval() const { return interval_; }
  void swap_listener(std::shared_ptr<SampleListener>& listener) { listener_.swap(listener); }
  SiteTable tally(Liveness liveness);

  // Not for a running mutator. Starts or changes a recording, or without options stops it.
  void record(RecordingSink& sink, const std::optional<RecordingOptions>& options);

  // For a heap with a history. It hears of each allocation, and may ask who made it and where.
  std::function<void(const SlowAllocation&, const std::function<AllocationRecord()>&)> observer;

 private:
  struct Watched {
    std::uint32_t* handle;
    Tally* tally;
    Bytes size;
    Bytes interval;
  };

  static void describe(MutatorCore& thread, Object object, const void* frame, std::size_t depth,
                       AllocationRecord& record);
  void offer(MutatorCore& thread, const SlowAllocation& allocation, const void* frame);
  void watch(const HeapSample& sample, Object object);
  void forget_dead();

  HeapParts& heap_;
  std::optional<Bytes> interval_;             // these two change only in a pause
  std::shared_ptr<SampleListener> listener_;  // shared, since a pause may come while it runs

  Lock lock_;  // among running mutators, for the next three
  SiteTable sites_;
  std::vector<Watched> watched_;
  std::size_t forget_at_ = 0;

  Lock recording_lock_;
  Recorder recorder_;
};

}  // namespace core
}  // namespace heapling
