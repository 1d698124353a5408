#include "heapling/gc/roots.h"

#include "heapling/gc/evacuator.h"
#include "heapling/gc/marker.h"

namespace heapling::core {

template <class Visitor>
std::size_t Roots::settle(RootStack& stack, std::atomic<std::uint64_t>& claim, std::uint64_t epoch,
                          Visitor visit) {
  if (claim.load(std::memory_order_acquire) == epoch) return 0;
  if (!stack.settling.try_lock()) scheduler_.acquire(stack.settling);
  const std::scoped_lock guard{std::adopt_lock, stack.settling};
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

std::size_t Roots::mark(RootStack& stack, Tracer& tracer) {
  return settle(stack, stack.marked, marker_.epoch(),
                [&](auto /*slot*/, Object root) { Marker::shade(root, tracer); });
}

std::size_t Roots::forward(RootStack& stack, Tracer& tracer) {
  return settle(stack, stack.forwarded, evacuator_.epoch(), [&](auto slot, Object root) {
    if ((root.state() & state::kCollectionSet) == 0) return;
    slot.store(slot.encode(evacuator_.forward(root, tracer)));
  });
}

}  // namespace heapling::core
