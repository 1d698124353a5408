// region.h: the unit in which memory is handed out, aged and freed.
//
// Objects that share a region have survived the same number of young cycles. So no header counts
// them, and a whole region is promoted by a change of label.
#pragma once

#include <atomic>
#include <cstdint>

#include "heapling/heap/object.h"

namespace heapling::core {

constexpr auto kRelaxed = std::memory_order_relaxed;

// How many young cycles a region's objects have survived, or kOldAge.
using Age = std::uint8_t;
constexpr Age kOldAge = 16;
constexpr Age kSpineAge = 17;  // old too, and kept apart (speed/spine.h)
constexpr Age kAges = 18;

struct alignas(64) Region {
  enum class Use : std::uint8_t {
    kFree,
    kObjects,
    kHumongous,     // holds one object, which is never copied
    kContinuation,  // joined to the region before it, which stands for them both
  };

  bool old() const { return age >= kOldAge; }
  bool humongous() const { return use == Use::kHumongous; }
  Words size() const { return end - begin; }
  Offset used_end() const { return top.load(std::memory_order_relaxed); }
  State state() const { return state_at(begin); }
  void change_state(State add, State remove = 0) const {
    set_state(begin, size(), (state() & ~remove) | add);
  }

  Offset begin = 0;
  Offset end = 0;           // of the last region that is joined to it
  std::uint32_t place = 0;  // among the regions that it is joined to, from 0
  // Pairing "top" (shared_bump_allocator.cpp).
  std::atomic<Offset> top{0};
  Offset top_at_flip = 0;
  Use use = Use::kFree;
  Age age = 0;
  bool marked = false;  // the bitmap says which of its objects are live
  std::atomic<bool> counted{
      false};  // `live` agrees with the bitmap: pairing "counted" (marker.cpp)
  // Workers write these two; they are read after the pause that ends the phase, so relaxed.
  std::atomic<bool> has_self_forwarded{false};
  std::atomic<Words> live{0};
  Seconds freed_at{};
};

// A survey reads `use`, `age` and `marked` while others write them. It only draws them, so relaxed.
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
