#include "heapling/gc/concurrent/root_scanner.h"

namespace heapling::core {

template <class Visitor>
std::size_t RootScanner::scan(RootStack& stack, std::atomic<std::uint64_t>& claim,
                              std::uint64_t epoch, Visitor visit) {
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
              [&](auto /*slot*/, Object root) { Marker::shade(root, tracer); });
}

std::size_t RootScanner::forward(RootStack& stack, Tracer& tracer) {
  return scan(stack, stack.forwarded, evacuator_.epoch(), [&](auto slot, Object root) {
    if ((root.state() & state::kCollectionSet) == 0) return;
    slot.store(slot.encode(evacuator_.forward(root, tracer)));
  });
}

}  // namespace heapling::core
