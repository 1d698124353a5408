#include "heapling/threads/mutators.h"

#include <utility>

#include "heapling/threads/observer.h"

namespace heapling::core {

void Mutators::attach(MutatorState& thread, std::string name) {
  const std::uint32_t ordinal = ordinals_.fetch_add(1, std::memory_order_relaxed) + 1;
  if (name.empty()) name = "thread-" + std::to_string(ordinal);
  thread.published = thread.totals = {.thread = ordinal, .name = std::move(name)};
  thread.collector_state = thread.collector.attach();
  safepoint.add(thread);
  // A loop that only polls must give the other fibers their turn.
  if (scheduler.deterministic() || breakdown.broken()) {
    thread.interrupt(MutatorState::kEveryPoll);
  }
  try {
    thread.stack = new_stack(thread);
    events.post(
        ThreadAttached{.time = scheduler.now(), .thread = ordinal, .name = thread.totals.name});
    const std::scoped_lock guard{lock_};
    attached_.push_back(&thread);
  } catch (...) {
    if (thread.stack != nullptr) release_stack(*thread.stack);
    safepoint.remove(thread);
    throw;
  }
}

void Mutators::detach(MutatorState& thread) {
  release_stack(*thread.stack);

  publish(thread);
  events.post(ThreadDetached{.time = scheduler.now(), .totals = thread.published});
  {
    const std::scoped_lock guard{lock_};
    departed_ += thread.published;
    std::erase(attached_, &thread);
  }
  safepoint.remove(thread);
  thread.collector.wake_workers();
}

void Mutators::block(MutatorState& thread) {
  thread.stack->head = thread.roots;
  if (scheduler.forked()) return;
  roots.stacks.make_dirty(*thread.stack);
  publish(thread);
  safepoint.block(thread);
  thread.collector.wake_workers();
}

void Mutators::unblock(MutatorState& thread) {
  if (scheduler.forked()) return;
  safepoint.unblock(thread);
  thread.collector.resume(thread, *thread.stack);
}

void Mutators::poll(MutatorState& thread) {
  scheduler.throw_if_forked();
  if (thread.observer != nullptr) thread.observer->before_poll(thread);
  scheduler.step();
  for (bool again = true; again && thread.pause_requested();) {
    thread.stack->head = thread.roots;
    if (!safepoint.arrive(thread)) break;
    again = thread.collector.assist_after_pause(thread);
    poke(thread);
  }
  breakdown.throw_if_broken();
}

// Events come of what mutators do. So if a listener cannot keep up, as when it writes to a full
// pipe, the mutators wait for it, and the queue stays small.
void Mutators::wait_for_listeners(MutatorState& thread) {
  if (!events.is_full() || scheduler.forked()) return;
  block(thread);
  events.wait_for_room();
  unblock(thread);
}

void Mutators::await(MutatorState& thread, const std::function<bool()>& done) {
  for (;;) {
    poke(thread);
    poll(thread);
    if (done()) return;
    if (thread.collector.assist_while_waiting(thread)) continue;
    block(thread);
    safepoint.await([&] { return done() || breakdown.broken(); });
    unblock(thread);
  }
}

void Mutators::stall(MutatorState& thread, Bytes request, const std::function<bool()>& done) {
  const Seconds start = scheduler.now();
  const Seconds assisted = thread.totals.assisting;
  await(thread, done);
  const Seconds took = scheduler.now() - start;
  thread.totals.stalled += took - (thread.totals.assisting - assisted);
  events.post(AllocationStalled{start, took, thread.totals.thread, request});
}

void Mutators::poke(MutatorState& thread) {
  safepoint.poke();
  thread.collector.wake_workers();
}

RootStack* Mutators::new_stack(MutatorState& thread) {
  RootStack* stack = roots.stacks.acquire();
  // A worker may have it in hand from its last life.
  thread.collector.resume(thread, *stack);
  stack->owner = &thread;
  stack->fiber = false;
  return stack;
}

void Mutators::release_stack(RootStack& stack) {
  stack.head = nullptr;
  stack.owner = nullptr;
  // A ValueStack that outlives its thread still refers to it.
  if (stack.ranges.empty()) roots.stacks.release(&stack);
}

void Mutators::switch_stack(MutatorState& thread, RootStack& next) {
  thread.stack->head = thread.roots;
  roots.stacks.make_dirty(*thread.stack);
  thread.collector.resume(thread, next);
  thread.stack = &next;
  thread.roots = next.head;
}

void Mutators::publish(MutatorState& thread) {
  const std::scoped_lock guard{thread.publishing};
  ThreadStatistics& figures = thread.published;
  figures.allocated = thread.tlab.position();
  figures.desired_tlab = thread.budget.desired;
  figures.tlab = thread.totals.tlab;
  figures.tlab += thread.tlab.statistics;
  figures.assisting = thread.totals.assisting;
  figures.stalled = thread.totals.stalled;
}

void Mutators::add_statistics(Statistics& statistics) {
  const std::scoped_lock guard{lock_};
  statistics.total = departed_;
  for (MutatorState* thread : attached_) {
    const std::scoped_lock reading{thread->publishing};
    statistics.total += statistics.threads.emplace_back(thread->published);
  }
}

}  // namespace heapling::core
