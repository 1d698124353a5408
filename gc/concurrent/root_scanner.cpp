#include "heapling/gc/concurrent/root_scanner.h"

namespace heapling::core {
namespace {

// A task for each block of the table. The count is taken now, since the table goes on growing.
Tasks for_each_entry(auto& table, bool only_dirty, auto action) {
  return {table.begin_scan(only_dirty), [=, &table](std::size_t nth, Tracer& tracer) {
            table.scan(only_dirty, nth, [&](auto& entry) { action(entry, tracer); });
          }};
}

}  // namespace

std::size_t RootScanner::scan(RootStack& stack, std::atomic<std::uint64_t>& claim,
                              std::uint64_t epoch, auto visit) {
  if (claim.load(std::memory_order_acquire) == epoch) return 0;
  if (!stack.scanning.try_lock()) scheduler_.acquire(stack.scanning);
  const std::scoped_lock guard{std::adopt_lock, stack.scanning};
  if (claim.load(std::memory_order_acquire) == epoch) return 0;
  std::size_t count = 0;
  stack.for_each(stack.head, [&](auto slot) {
    if (slot.target()) scheduler_.step();
    visit(slot, slot.target());
    ++count;
  });
  claim.store(epoch, std::memory_order_release);
  return count;
}

std::size_t RootScanner::mark(RootStack& stack, Tracer& tracer) {
  return scan(stack, stack.marked, marker_.epoch(),
              [&](auto /*slot*/, Object root) { Marker::shade(root, tracer.marking); });
}

std::size_t RootScanner::forward(RootStack& stack, Tracer& tracer) {
  const auto count = scan(stack, stack.forwarded, evacuator_.epoch(), [&](auto slot, Object root) {
    if ((root.state() & state::kCollectionSet) == 0) return;
    slot.store(slot.encode(evacuator_.forward(root, tracer)));
    if ((slot.target().state() & state::kYoung) != 0) roots_.stacks.make_dirty(stack);
  });
  if (count != 0) count_.fetch_add(count, kRelaxed);
  return count;
}

// By a swap, since a mutator may have released the handle or given it another target.
Tasks RootScanner::update(HandleTable& table, bool only_dirty, auto new_target) {
  Tasks tasks = for_each_entry(table, only_dirty, [=, this, &table](auto& handle, Tracer& tracer) {
    const Object target = ReferenceSlot{&handle}.target();
    if (!target) return;
    const Object fresh = new_target(target, tracer);
    scheduler_.step();
    if (fresh != target) ReferenceSlot{&handle}.heal(target, fresh);
    remember(table, handle);
  });
  count_.fetch_add(tasks.count * kHandlesInBlock, kRelaxed);
  return tasks;
}

Tasks RootScanner::mark_stacks() {
  return for_each_entry(roots_.stacks, false, [this](auto& it, Tracer& t) { mark(it, t); });
}

Tasks RootScanner::mark_globals() {
  return for_each_entry(roots_.globals, false, [](auto& handle, Tracer& tracer) {
    Marker::shade(ReferenceSlot{&handle}.target(), tracer.marking);
  });
}

Tasks RootScanner::forward_stacks(bool only_dirty) {
  return for_each_entry(roots_.stacks, only_dirty, [this](auto& it, Tracer& t) { forward(it, t); });
}

Tasks RootScanner::forward_globals(bool only_dirty) {
  return update(roots_.globals, only_dirty, [this](Object it, Tracer& tracer) {
    return (it.state() & state::kCollectionSet) != 0 ? evacuator_.forward(it, tracer) : it;
  });
}

Tasks RootScanner::clear_unmarked_weak_handles() {
  return update(roots_.weaks, false,
                [this](Object it, Tracer&) { return marker_.is_unmarked(it) ? Object{} : it; });
}

Tasks RootScanner::forward_weak_handles(bool only_dirty) {
  return update(roots_.weaks, only_dirty,
                [](Object it, Tracer&) { return Evacuator::survivor(it); });
}

}  // namespace heapling::core
