#include "heapling/gc/mutators.h"

#include <utility>

#include "heapling/gc/collector.h"

namespace heapling::core {
namespace {

void add_to(ThreadStatistics& sum, const ThreadStatistics& more) {
  sum.allocated += more.allocated;
  sum.tlab += more.tlab;
  sum.assisting += more.assisting;
  sum.stalled += more.stalled;
}

}  // namespace

void Mutators::attach(MutatorState& thread, std::string name) {
  const std::uint32_t ordinal = ordinals_.fetch_add(1, std::memory_order_relaxed) + 1;
  if (name.empty()) name = "thread-" + std::to_string(ordinal);
  thread.published = thread.totals = {.thread = ordinal, .name = std::move(name)};
  gc_.safepoint.add(thread);
  // A loop that only polls must give the other fibers their turn.
  if (gc_.scheduler.deterministic() || gc_.cycles.broken()) {
    thread.interrupt(MutatorState::kEveryPoll);
  }
  try {
    thread.stack = new_stack(thread);
    gc_.events.post(
        ThreadAttached{.time = gc_.scheduler.now(), .thread = ordinal, .name = thread.totals.name});
  } catch (...) {
    if (thread.stack != nullptr) release_stack(*thread.stack);
    gc_.safepoint.remove(thread);
    throw;
  }
  gc_.allocator.attach(thread);
  wait_for_listeners(thread);
}

void Mutators::detach(MutatorState& thread) {
  gc_.allocator.detach(thread);
  gc_.cycles.collect_buffers(thread.tracer);
  gc_.evacuator.retire_buffers(thread.tracer);
  release_stack(*thread.stack);

  publish(thread);
  gc_.events.post(ThreadDetached{.time = gc_.scheduler.now(), .totals = thread.published});
  {
    const std::scoped_lock guard{lock_, thread.publishing};
    add_to(departed_, std::exchange(thread.published, {}));
  }
  gc_.safepoint.remove(thread);
  gc_.workers.enlist();
}

void Mutators::block(MutatorState& thread) {
  thread.stack->head = thread.roots;
  if (gc_.scheduler.forked()) return;
  publish(thread);
  gc_.safepoint.block(thread);
  gc_.workers.enlist();
}

void Mutators::unblock(MutatorState& thread) {
  if (gc_.scheduler.forked()) return;
  gc_.safepoint.unblock(thread);
  settle(*thread.stack, thread);
}

void Mutators::poll(MutatorState& thread) {
  gc_.throw_if_forked();
  if (gc_.settings.broken_barrier == Barrier::kLoad) gc_.verifier->check_roots(thread);
  gc_.scheduler.step();
  for (bool again = true; again && thread.pause_requested();) {
    thread.stack->head = thread.roots;
    if (!gc_.safepoint.arrive(thread)) break;
    again = gc_.assists.finish_if_small(thread);
    gc_.poke();
  }
  wait_for_listeners(thread);
  gc_.cycles.throw_if_broken();
}

// Events come of what mutators do. So if a listener cannot keep up, as when it writes to a full
// pipe, the mutators wait for it, and the queue stays small.
void Mutators::wait_for_listeners(MutatorState& thread) {
  if (!gc_.events.is_full()) return;
  block(thread);
  gc_.events.deliver();
  unblock(thread);
}

void Mutators::await(MutatorState& thread, const std::function<bool()>& done) {
  // Time enough for other threads to put work back, should no worker be free to take it.
  constexpr Seconds kLookAgain{1e-3};
  for (;;) {
    const std::uint64_t seen = gc_.safepoint.pauses();
    gc_.poke();
    poll(thread);
    if (done()) return;
    if (gc_.assists.help_while_waiting(thread)) continue;
    block(thread);
    gc_.safepoint.await_pause(seen, gc_.scheduler.now() + kLookAgain);
    unblock(thread);
  }
}

RootStack* Mutators::new_stack(MutatorState& thread) {
  RootStack* stack = gc_.roots.stacks.acquire();
  // A worker may have it in hand from its last life.
  settle(*stack, thread);
  stack->owner = &thread;
  stack->fiber = false;
  return stack;
}

void Mutators::release_stack(RootStack& stack) {
  stack.head = nullptr;
  stack.owner = nullptr;
  gc_.roots.stacks.release(&stack);
}

void Mutators::switch_stack(MutatorState& thread, RootStack& next) {
  thread.stack->head = thread.roots;
  settle(next, thread);
  thread.stack = &next;
  thread.roots = next.head;
}

void Mutators::settle(RootStack& stack, MutatorState& thread) {
  gc_.roots.forward(stack, thread.tracer);
  gc_.roots.mark(stack, thread.tracer);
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
  gc_.safepoint.for_each_thread([&](MutatorState& thread) {
    const std::scoped_lock reading{thread.publishing};
    if (thread.published.thread == 0) return;  // it is detaching
    statistics.threads.push_back(thread.published);
    add_to(statistics.total, thread.published);
  });
}

}  // namespace heapling::core
