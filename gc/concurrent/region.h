// region.h: the unit in which memory is handed out, aged and freed.
//
// Objects that share a region have survived the same number of young cycles. So no header counts
// them, and a whole region is promoted by a change of label.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "heapling/heap/object.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

// How many young cycles a region's objects have survived, or kOldAge.
using Age = std::uint8_t;
constexpr Age kOldAge = 16;
constexpr Age kSpineAge = 17;  // old too, and kept apart (speed/spine.h)
constexpr Age kAges = 18;

// All that a pause needs to know of a region. A list of these takes little room in the cache.
struct RegionBounds {
  Words size() const { return end - begin; }
  State state() const { return state_at(begin); }
  void change_state(State add, State remove = 0) const {
    set_state(begin, size(), (state() & ~remove) | add);
  }

  Offset begin;
  Offset end;
  std::uint32_t wasted;  // words, after a humongous object
  bool humongous;
};

// But for `begin` and `free_since`, a free region's record is left over from its last use.
struct alignas(64) Region {
  State state() const { return state_at(begin); }
  // Whether it has one of these bits, and stands for any regions that are joined to it.
  bool heads(State bits) const { return (state() & bits) != 0 && place == 0; }
  bool old() const { return (state() & state::kYoung) == 0; }
  Age age() const { return old() ? std::max(given_age, kOldAge) : given_age; }
  Words size() const { return end - begin; }
  Offset used_end() const { return top.load(std::memory_order_relaxed); }
  RegionBounds bounds() const { return {begin, end, humongous ? end - used_end() : 0, humongous}; }

  Offset begin = 0;
  Offset end = 0;           // of the last region that is joined to it
  std::uint32_t place = 0;  // among the regions that it is joined to, from 0
  // Pairing "top" (shared_bump_allocator.cpp).
  std::atomic<Offset> top{0};
  std::uint64_t taken_after = 0;  // so many markings
  std::uint64_t counted_in = 0;   // the marking that `live` belongs to
  bool humongous = false;         // it holds one object, which is never copied
  Age given_age = 0;              // a wholesale promotion changes only its state
  bool changed = false;           // holes have been used since it was counted
  // Workers write these three; they are read after the pause that ends the phase, so relaxed.
  std::atomic<bool> has_self_forwarded{false};
  std::atomic<Words> live{0};
  Words holes = 0;  // how much of it has been listed as available
  Seconds free_since = kForever;
};

// A survey reads some fields while others write them. It only draws them, so relaxed.
template <class T>
void publish(T& field, T value) {
  std::atomic_ref{field}.store(value, std::memory_order_relaxed);
}

// Visits the objects of a parsable region, fillers and from-space copies included. The visitor may
// overwrite the object that it is given.
template <class Visitor>
void for_each_object(const Region& region, Visitor&& visit) {
  for (Words at = region.begin; at < region.used_end();) {
    const Object object{static_cast<Offset>(at)};
    at += object.words();
    visit(object);
  }
}

}  // namespace heapling::core
