// mutators.h: a thread's life in the heap: attaching, polling, blocking and detaching.
//
// Invariant "nothing leaves with a thread": before it detaches, its buffers go to the collector and
// its TLAB is retired. A logged reference that left with it would be an object lost.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

#include "heapling/gc/mutator_state.h"
#include "heapling/support/events/statistics.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

class Mutators {
 public:
  Mutators(Collector& collector, Scheduler& scheduler) : gc_(collector), lock_(scheduler) {}

  void attach(MutatorState& thread, std::string name);
  void detach(MutatorState& thread);
  void block(MutatorState& thread);
  void unblock(MutatorState& thread);
  // The slow path of a poll. Throws if the heap is broken.
  void poll(MutatorState& thread);
  // Helps the collector, or failing that blocks, until a pause has made `done` true.
  void await(MutatorState& thread, const std::function<bool()>& done);

  // A fiber's roots.
  RootStack* new_stack(MutatorState& thread);
  void release_stack(RootStack& stack);
  void switch_stack(MutatorState& thread, RootStack& next);

  // Lets other threads see this one's figures.
  static void publish(MutatorState& thread);
  void add_statistics(Statistics& statistics);

 private:
  void wait_for_listeners(MutatorState& thread);
  void settle(RootStack& stack, MutatorState& thread);

  Collector& gc_;
  std::atomic<std::uint32_t> ordinals_{0};  // only counts, so relaxed
  Lock lock_;
  ThreadStatistics departed_;
};

}  // namespace heapling::core
