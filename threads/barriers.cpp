// barriers.cpp: takes each slow path past the observer, if there is one, to the heap's collector.
#include "heapling/threads/barriers.h"

#include "heapling/threads/collector.h"
#include "heapling/threads/observer.h"

namespace heapling::core {
namespace {

// Apart, so that the usual case keeps its arguments in registers.
[[gnu::noinline]] void store_observed(MutatorState& thread, AnySlot slot, Object overwritten,
                                      Object stored) {
  thread.observer->before_store(slot.address, overwritten, stored);
  thread.collector.store_barrier(thread, slot, overwritten, stored);
}

}  // namespace

template <class Bits>
Bits load_slowly(Slot<Bits> slot, Bits bits) {
  MutatorState& thread = *MutatorState::current();
  const Object loaded = slot.decode(bits);
  if (thread.observer != nullptr && !thread.observer->before_load(slot.address, loaded))
    return bits;
  if ((loaded.state() & state::kCollectionSet) == 0) return bits;
  const Object fresh = thread.collector.load_barrier(thread, loaded);
  slot.heal(loaded, fresh);
  return slot.encode(fresh);
}

template <class Bits>
void store_slowly(Slot<Bits> slot, Object overwritten, Object stored) {
  MutatorState& thread = *MutatorState::current();
  if (thread.observer != nullptr) return store_observed(thread, slot, overwritten, stored);
  thread.collector.store_barrier(thread, slot, overwritten, stored);
}

template std::uint32_t load_slowly(ReferenceSlot, std::uint32_t);
template std::uint64_t load_slowly(TaggedSlot, std::uint64_t);
template void store_slowly(ReferenceSlot, Object, Object);
template void store_slowly(TaggedSlot, Object, Object);

void store_global(ReferenceSlot handle, Object stored) {
  MutatorState& thread = *MutatorState::current();
  Object overwritten = handle.target();
  if (Object shown = stored; thread.observer != nullptr) {
    thread.observer->before_store(handle.address, overwritten, shown);
  }
  thread.collector.global_barrier(thread, overwritten);
  handle.store(stored.offset);
}

Object load_weak(ReferenceSlot handle) {
  MutatorState& thread = *MutatorState::current();
  return thread.collector.weak_barrier(thread, handle);
}

}  // namespace heapling::core
