#include "heapling/threads/mutators.h"

#include <utility>

#include "heapling/threads/observer.h"

namespace heapling::core {
namespace {

void add_to(ThreadStatistics& sum, const ThreadStatistics& more) {
  sum.allocated += more.allocated;
  sum.tlab += more.tlab;
  sum.assisting += more.assisting;
  sum.stalled += more.stalled;
}

}  // namespace

Mutators::Mutators(Scheduler& scheduler, EventQueue& events, Roots& roots, Safepoint& safepoint,
                   const Breakdown& breakdown)
    : scheduler_(scheduler),
      events_(events),
      roots_(roots),
      safepoint_(safepoint),
      breakdown_(breakdown),
      lock_(scheduler) {}

void Mutators::attach(MutatorState& thread, std::string name) {
  const std::uint32_t ordinal = ordinals_.fetch_add(1, std::memory_order_relaxed) + 1;
  if (name.empty()) name = "thread-" + std::to_string(ordinal);
  thread.published = thread.totals = {.thread = ordinal, .name = std::move(name)};
  thread.collector_state = thread.collector.attach();
  safepoint_.add(thread);
  // A loop that only polls must give the other fibers their turn.
  if (scheduler_.deterministic() || breakdown_.broken()) {
    thread.interrupt(MutatorState::kEveryPoll);
  }
  try {
    thread.stack = new_stack(thread);
    events_.post(
        ThreadAttached{.time = scheduler_.now(), .thread = ordinal, .name = thread.totals.name});
  } catch (...) {
    if (thread.stack != nullptr) release_stack(*thread.stack);
    safepoint_.remove(thread);
    throw;
  }
}

void Mutators::detach(MutatorState& thread) {
  release_stack(*thread.stack);

  publish(thread);
  events_.post(ThreadDetached{.time = scheduler_.now(), .totals = thread.published});
  {
    const std::scoped_lock guard{lock_, thread.publishing};
    add_to(departed_, std::exchange(thread.published, {}));
  }
  safepoint_.remove(thread);
  thread.collector.wake_workers();
}

void Mutators::block(MutatorState& thread) {
  thread.stack->head = thread.roots;
  if (scheduler_.forked()) return;
  publish(thread);
  safepoint_.block(thread);
  thread.collector.wake_workers();
}

void Mutators::unblock(MutatorState& thread) {
  if (scheduler_.forked()) return;
  safepoint_.unblock(thread);
  thread.collector.resume(thread, *thread.stack);
}

void Mutators::poll(MutatorState& thread) {
  scheduler_.throw_if_forked();
  if (thread.observer != nullptr) thread.observer->before_poll(thread);
  scheduler_.step();
  for (bool again = true; again && thread.pause_requested();) {
    thread.stack->head = thread.roots;
    if (!safepoint_.arrive(thread)) break;
    again = thread.collector.assist_after_pause(thread);
    poke(thread);
  }
  breakdown_.throw_if_broken();
}

// Events come of what mutators do. So if a listener cannot keep up, as when it writes to a full
// pipe, the mutators wait for it, and the queue stays small.
void Mutators::wait_for_listeners(MutatorState& thread) {
  if (!events_.is_full() || scheduler_.forked()) return;
  block(thread);
  events_.wait_for_room();
  unblock(thread);
}

void Mutators::await(MutatorState& thread, const std::function<bool()>& done) {
  // Time enough for other threads to put work back, should no worker be free to take it.
  constexpr Seconds kLookAgain{1e-3};
  for (;;) {
    const std::uint64_t seen = safepoint_.pauses();
    poke(thread);
    poll(thread);
    if (done()) return;
    if (thread.collector.assist_while_waiting(thread)) continue;
    block(thread);
    safepoint_.await_pause(seen, scheduler_.now() + kLookAgain);
    unblock(thread);
  }
}

void Mutators::stall(MutatorState& thread, Bytes request, const std::function<bool()>& done) {
  const Seconds start = scheduler_.now();
  const Seconds assisted = thread.totals.assisting;
  await(thread, done);
  const Seconds took = scheduler_.now() - start;
  thread.totals.stalled += took - (thread.totals.assisting - assisted);
  events_.post(AllocationStalled{start, took, thread.totals.thread, request});
}

void Mutators::poke(MutatorState& thread) {
  safepoint_.poke();
  thread.collector.wake_workers();
}

RootStack* Mutators::new_stack(MutatorState& thread) {
  RootStack* stack = roots_.stacks.acquire();
  // A worker may have it in hand from its last life.
  thread.collector.resume(thread, *stack);
  stack->owner = &thread;
  stack->fiber = false;
  return stack;
}

void Mutators::release_stack(RootStack& stack) {
  stack.head = nullptr;
  stack.owner = nullptr;
  roots_.stacks.release(&stack);
}

void Mutators::switch_stack(MutatorState& thread, RootStack& next) {
  thread.stack->head = thread.roots;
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
  safepoint_.for_each_thread([&](MutatorState& thread) {
    const std::scoped_lock reading{thread.publishing};
    if (thread.published.thread == 0) return;  // it is detaching
    statistics.threads.push_back(thread.published);
    add_to(statistics.total, thread.published);
  });
}

}  // namespace heapling::core
