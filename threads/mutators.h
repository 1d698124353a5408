// mutators.h: a thread's life in the heap: attaching, polling, blocking and detaching.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

#include "heapling/support/events/event_queue.h"
#include "heapling/threads/breakdown.h"
#include "heapling/threads/collector.h"

namespace heapling::core {

struct MutatorsParts {
  Scheduler& scheduler;
  EventQueue& events;
  Roots& roots;
  Safepoint& safepoint;
  const Breakdown& breakdown;
};

class Mutators : MutatorsParts {
 public:
  explicit Mutators(const MutatorsParts& parts) : MutatorsParts(parts) {}

  void attach(MutatorState& thread, std::string name);
  // After Allocator::detach(), which gives the collector the thread's buffers.
  void detach(MutatorState& thread);
  void block(MutatorState& thread);
  void unblock(MutatorState& thread);
  // The slow path of a poll. Throws if the heap is broken.
  void poll(MutatorState& thread);
  // Helps the collector, or failing that blocks, until a pause has made `done` true.
  void await(MutatorState& thread, const std::function<bool()>& done);
  // The same, counted as waiting for memory.
  void stall(MutatorState& thread, Bytes request, const std::function<bool()>& done);
  // A safepoint. Not while the thread holds memory that has no object in it yet.
  void wait_for_listeners(MutatorState& thread);
  // Call this after changing anything that could make a pause due or give workers work.
  void poke(MutatorState& thread);

  // A fiber's roots.
  RootStack* new_stack(MutatorState& thread);
  void release_stack(RootStack& stack);
  void switch_stack(MutatorState& thread, RootStack& next);

  // Lets other threads see this one's figures.
  static void publish(MutatorState& thread);
  void add_statistics(Statistics& statistics);

 private:
  std::atomic<std::uint32_t> ordinals_{0};  // only counts, so relaxed
  Lock lock_{scheduler};
  std::vector<MutatorState*> attached_;  // the safepoint has a list too, but pauses need its lock
  ThreadStatistics departed_;
};

}  // namespace heapling::core
