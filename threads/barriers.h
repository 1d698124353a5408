// barriers.h: what runs at each read and write of a reference in the heap.
//
// These are the fast paths, which test state bytes. A collector sets the bits for the accesses that
// it must hear of. gc/concurrent/barriers.h says why the concurrent one must.
//
// Invariant "barriers never wait": a slow path is not a safepoint and never waits for a collection,
// since its caller holds references that no pause could find.
#pragma once

#include "heapling/heap/slot.h"

namespace heapling::core {

template <class Bits>
[[gnu::cold]] Bits load_slowly(Slot<Bits> slot, Bits bits);
template <class Bits>
void store_slowly(Slot<Bits> slot, Object overwritten, Object stored);

[[gnu::always_inline]] inline bool loads_need_barrier() {
  return address_space.evacuating.load(std::memory_order_relaxed) != 0;
}
template <class Bits>
[[gnu::always_inline]] inline bool stores_need_barrier(Slot<Bits> slot) {
  return (slot.state() & (state::kGuarded | state::kWatched)) != 0;
}

template <class Bits>
[[gnu::always_inline]] inline Bits load(Slot<Bits> slot) {
  const Bits bits = slot.load();
  if (loads_need_barrier()) [[unlikely]] {
    if ((slot.decode(bits).state() & (state::kCollectionSet | state::kWatched)) != 0) {
      return load_slowly(slot, bits);
    }
  }
  return bits;
}

template <class Bits>
[[gnu::always_inline]] inline void before_store(Slot<Bits> slot, Bits bits) {
  if (!stores_need_barrier(slot)) [[likely]]
    return;
  const Object overwritten = slot.target();
  const Object stored = slot.decode(bits);
  if (((overwritten.state() & (state::kSnapshot | state::kWatched)) |
       (stored.state() & (state::kYoung | state::kWatched))) != 0) {
    store_slowly(slot, overwritten, stored);
  }
}

template <class Bits>
[[gnu::always_inline]] inline void store(Slot<Bits> slot, Bits bits) {
  before_store(slot, bits);
  slot.store(bits);
}

// Loads first, which heals the slot: it may hold the stale version of the expected object.
template <class Bits>
bool compare_and_set(Slot<Bits> slot, Bits expected, Bits desired) {
  while (load(slot) == expected) {
    before_store(slot, desired);
    if (slot.swap(expected, desired)) return true;
  }
  return false;
}

// Handles lie outside the heap, so they have no state byte and need no remembering.
void store_global(ReferenceSlot handle, Object stored);
Object load_weak(ReferenceSlot handle);

}  // namespace heapling::core
