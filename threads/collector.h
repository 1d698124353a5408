// collector.h: all that the runtime asks of a collector.
//
// Only slow paths come here. The fast paths consult a TLAB's `end` and the state bytes, and with no
// state bit set a barrier does nothing. So each heap can have its own collector, at no cost.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "heapling/support/events/phase.h"
#include "heapling/threads/mutator_state.h"

namespace heapling::core {

// The region or space that an address lies in.
struct Extent {
  std::string name;  // "old region 3"
  std::size_t region = 0;
  Range bounds;
  bool free = false;
  bool old = false;
  bool humongous = false;
};

class Collector {
 public:
  virtual ~Collector() = default;
  // Its threads run only while the rest of the heap is there for them.
  virtual void start() = 0;
  virtual void stop() = 0;

  // Memory. These two never wait for a collection, and give nothing if there is no room.
  virtual Range allocate_tlab(MutatorState& thread, Words needed, const TlabRequest& request) = 0;
  virtual Object allocate_outside(Words words) = 0;
  virtual Words largest_in_tlab() const = 0;
  // Then allocate_tlab() gives one hole at a time, which may hold no more than is `needed`.
  virtual bool allocates_in_holes() const { return false; }
  // What mutators can allocate between two cycles.
  virtual Bytes tlab_capacity() const = 0;
  // Begins each slow allocation, and must poll. It gives the memory only for the thread's
  // `type_apart`.
  virtual Object before_allocation(MutatorState& thread, Header header) = 0;
  // The thread's position at which it wants the next slow allocation.
  virtual Bytes next_check(const MutatorState& /*thread*/) const {
    return {std::numeric_limits<std::uint64_t>::max()};
  }
  // What to try next for an allocation that has failed. Nothing means out of memory.
  virtual std::optional<CycleKind> escalate(std::optional<CycleKind> tried, Words words) const = 0;
  virtual void give_up_reserve() {}

  // Threads.
  virtual std::unique_ptr<CollectorState> attach() = 0;
  virtual void detach(MutatorState& thread, Range unused_tlab) = 0;
  // The thread is about to run the code that owns these roots.
  virtual void resume(MutatorState& /*thread*/, RootStack& /*roots*/) {}
  // There may be new work, or a free processor.
  virtual void wake_workers() {}
  // Each lets the thread do some of the collector's work, and says whether there was any.
  virtual bool assist_while_waiting(MutatorState& /*thread*/) { return false; }
  virtual bool assist_after_pause(MutatorState& /*thread*/) { return false; }

  // The slow paths of the barriers. Those that read return the reference to use.
  virtual Object load_barrier(MutatorState& /*thread*/, Object loaded) { return loaded; }
  virtual void store_barrier(MutatorState& thread, AnySlot slot, Object overwritten,
                             Object stored) = 0;
  virtual void global_barrier(MutatorState& /*thread*/, Object /*overwritten*/) {}
  virtual Object weak_barrier(MutatorState& thread, ReferenceSlot handle) = 0;

  // Cycles. The program asks for one, and learns the kind that stands for it here, if any does.
  virtual std::optional<CycleKind> request(CycleKind kind) = 0;
  // As Safepoint::Client's. Returns which pause it was.
  virtual bool pause_due() = 0;
  virtual Phase run_pause(Seconds requested, const MutatorState* runner) = 0;
  // For an inspection or a Stepper.
  virtual void hold_workers() {}
  virtual void release_workers() {}
  // Runs the next concurrent phase on this thread, or else `pause`, and says which it ran.
  virtual std::optional<Phase> step(MutatorState& /*thread*/,
                                    const std::function<std::optional<Phase>()>& pause) {
    return pause();
  }

  // A description of memory. Any thread may ask for the first two; the rest are for pauses.
  virtual const Reservation& memory() const = 0;
  virtual HeapUsage usage() const = 0;
  virtual Extent extent_at(Offset place) = 0;
  // The part of that extent which holds objects, fillers and buffers, with nothing between them.
  virtual Range objects_at(Offset place) = 0;
  // The unused ends of the collector's own buffers.
  virtual std::vector<Range> unused_buffers() { return {}; }
  // Whether a concurrent marking has yet to reach it.
  virtual bool is_unmarked(Object /*object*/) const { return false; }
};

}  // namespace heapling::core
