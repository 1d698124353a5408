// slot.h: a place that holds a reference, in 32 bits or as a tagged 64-bit value.
//
// Invariant "whole slots": a slot is read, tested and swapped whole. Healing half of a tagged
// slot would turn an immediate that a mutator has just stored there into a wild reference.
#pragma once

#include <atomic>
#include <cstdint>

#include "heapling/heap/object.h"

namespace heapling::core {

// The upper half of a tagged reference: as a double, a NaN that arithmetic never produces.
constexpr std::uint64_t kReferenceTag = 0xFFFC'0000;

template <class Bits>
struct Slot {
  static constexpr bool kTagged = sizeof(Bits) == sizeof(std::uint64_t);

  // Null for an immediate.
  static constexpr Object decode(Bits bits) {
    if constexpr (kTagged) {
      if (bits >> 32U != kReferenceTag) return {};
    }
    return {static_cast<Offset>(bits)};
  }
  static constexpr Bits encode(Object object) {
    return static_cast<Bits>(kReferenceTag << 32U | object.offset);
  }

  // Pairing "reference": acquires the object that store() or swap() released.
  Bits load() const { return std::atomic_ref{*address}.load(std::memory_order_acquire); }
  Object target() const { return decode(load()); }

  // Pairing "reference": releases the object's contents to load().
  void store(Bits bits) const { std::atomic_ref{*address}.store(bits, std::memory_order_release); }
  bool swap(Bits expected, Bits desired) const {
    return std::atomic_ref{*address}.compare_exchange_strong(
        expected, desired, std::memory_order_acq_rel, std::memory_order_acquire);
  }

  // Never a plain store: a mutator may have put something else there since `stale` was read.
  void heal(Object stale, Object fresh) const { swap(encode(stale), encode(fresh)); }

  State state() const { return state_at(words_to(address)); }

  Bits* address;
};

using ReferenceSlot = Slot<std::uint32_t>;
using TaggedSlot = Slot<std::uint64_t>;

// Either kind, for code that is not worth compiling twice.
struct AnySlot {
  template <class Bits>
  AnySlot(Slot<Bits> slot) : address(slot.address), tagged(Slot<Bits>::kTagged) {}

  template <class Visitor>
  auto visit(Visitor visitor) const {
    return tagged ? visitor(TaggedSlot{static_cast<std::uint64_t*>(address)})
                  : visitor(ReferenceSlot{static_cast<std::uint32_t*>(address)});
  }
  Object target() const {
    return visit([](auto slot) { return slot.target(); });
  }
  // With no barrier, so only for a pause.
  void set(Object object) const {
    visit([&](auto slot) { slot.store(slot.encode(object)); });
  }
  State state() const { return state_at(words_to(address)); }

  void* address;
  bool tagged;
};

}  // namespace heapling::core
