// address_space.h: the range of addresses that all heaps carve up, and a state byte per granule.
//
// Invariant "state in pauses": the state of memory that holds objects changes only in a pause. So
// a barrier, which is never a safepoint, can load a reference, look up its state and act on it.
//
// The range is process-wide so that a barrier needs no pointer to its heap.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "heapling/support/settings.h"
#include "heapling/support/units.h"

namespace heapling::core {

// A place in the range, counted in words. As 32 bits it is a reference, and 0 is null.
using Offset = std::uint32_t;
using Words = std::uint64_t;

constexpr std::size_t kWordSize = 8;
constexpr Bytes bytes_in(Words words) { return {words * kWordSize}; }
constexpr Words words_in(Bytes size) { return size.count / kWordSize; }

constexpr Words kGranuleWords = words_in(kMinRegionSize);

using State = std::uint8_t;
namespace state {
constexpr State kYoung = 1U << 0U;
constexpr State kEden = 1U << 1U;           // young, and allocated since the last flip
constexpr State kCollectionSet = 1U << 2U;  // being evacuated
constexpr State kSnapshot = 1U << 3U;       // being marked
constexpr State kOld = 1U << 4U;            // its slots are remembered when they point to young
constexpr State kGuarded = 1U << 5U;        // old, while there is a snapshot or a young generation
constexpr State kWatched = 1U << 6U;        // every access takes the slow path, to be recorded
}  // namespace state

struct AddressSpace {
  std::byte* base = nullptr;             // set before the first heap exists
  std::uintptr_t states_by_address = 0;  // where `states` would begin if the range began at 0
  // How many heaps have a collection set. Like the states it changes only in pauses, whose lock
  // orders it, so relaxed access is enough.
  std::atomic<std::uint32_t> evacuating{0};
  // Pairing "reference" also covers a new region's state, which is set before any object in it
  // can be published.
  alignas(64) std::array<State, (Words{1} << 32U) / kGranuleWords> states{};
};

extern constinit AddressSpace address_space;

inline std::byte* address_of(Words offset) { return address_space.base + (offset * kWordSize); }

inline Offset offset_of(const void* address) {
  return static_cast<Offset>(
      static_cast<std::size_t>(static_cast<const std::byte*>(address) - address_space.base) /
      kWordSize);
}

inline State state_at(Offset offset) {
  return std::atomic_ref{address_space.states[offset / kGranuleWords]}.load(
      std::memory_order_relaxed);
}

// Only for an address within the range.
inline State state_at(const void* address) {
  const std::uintptr_t granule = reinterpret_cast<std::uintptr_t>(address) / kMinRegionSize.count;
  // NOLINTNEXTLINE(*-int-to-ptr)
  return std::atomic_ref{*reinterpret_cast<State*>(address_space.states_by_address + granule)}.load(
      std::memory_order_relaxed);
}

// Eight granules at a time where it can, since pauses do this for hundreds of regions.
inline void set_state(Offset begin, Words size, State value) {
  State* granule = &address_space.states[begin / kGranuleWords];
  for (const State* end = granule + (size / kGranuleWords); granule != end;) {
    if (end - granule >= 8 && reinterpret_cast<std::uintptr_t>(granule) % 8 == 0) {
      std::atomic_ref{*reinterpret_cast<std::uint64_t*>(granule)}.store(
          value * 0x0101'0101'0101'0101ULL, std::memory_order_relaxed);
      granule += 8;
    } else {
      std::atomic_ref{*granule++}.store(value, std::memory_order_relaxed);
    }
  }
}

// One heap's part of the range.
class Reservation {
 public:
  // Throws std::invalid_argument if the other heaps, or a limit on the process, leave no room.
  explicit Reservation(Bytes size);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  Offset begin() const { return begin_; }
  Words size() const { return size_; }
  std::span<std::byte> bytes() const { return {address_of(begin_), bytes_in(size_).count}; }

 private:
  Offset begin_ = 0;
  Words size_;
};

}  // namespace heapling::core
