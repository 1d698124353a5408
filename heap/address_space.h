// address_space.h: the range of addresses that all heaps carve up, and a state byte per granule.
//
// The state of memory that holds objects changes only in a pause, but for kGuarded, which may also
// come early and go late. So a barrier, which is never a
// safepoint, can load a reference, look up its state and act on it.
//
// The range is the lowest 32 GiB of the process, which programs seldom use. So a reference times
// eight is an address, which a load instruction works out by itself, and a barrier needs no
// pointer to its heap.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "heapling/support/settings/settings.h"
#include "heapling/support/units.h"

namespace heapling::core {

// A place in the range, counted in words. As 32 bits it is a reference, and 0 is null.
using Offset = std::uint32_t;
using Words = std::uint64_t;

constexpr std::size_t kWordSize = 8;
constexpr Bytes bytes_in(Words words) { return {words * kWordSize}; }
constexpr Words words_in(Bytes size) { return size.count / kWordSize; }

// 0, unless the build moves the range out of the way of something that needs those addresses.
constexpr std::uintptr_t kBase = HEAPLING_BASE;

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
constexpr State kSource = 1U << 7U;         // old at the last major flip, whose walk covers it
}  // namespace state

struct AddressSpace {
  // How many heaps have a collection set. Like the states it changes only in pauses, whose lock
  // orders it, so relaxed access is enough.
  std::atomic<std::uint32_t> evacuating{0};
  // Pairing "reference" also covers a new region's state, which is set before any object in it
  // can be published.
  alignas(64) std::array<State, (Words{1} << 32U) / kGranuleWords> states{};
};

extern constinit AddressSpace address_space;

inline std::byte* address_of(Words offset) {
  return reinterpret_cast<std::byte*>(kBase + (offset * kWordSize));  // NOLINT(*-int-to-ptr)
}

// An offset only for an address within the range.
inline Words words_to(const void* address) {
  return (reinterpret_cast<std::uintptr_t>(address) - kBase) / kWordSize;
}
inline Offset offset_of(const void* address) { return static_cast<Offset>(words_to(address)); }

inline State state_at(Words offset) {
  return std::atomic_ref{address_space.states[offset / kGranuleWords]}.load(
      std::memory_order_relaxed);
}

constexpr std::uint64_t kInEachByte = 0x0101'0101'0101'0101;

// Eight granules at a time where it can, since pauses do this for hundreds of regions.
inline void set_state(Offset begin, Words size, State value) {
  State* granule = &address_space.states[begin / kGranuleWords];
  for (const State* end = granule + (size / kGranuleWords); granule != end;) {
    if (end - granule >= 8 && reinterpret_cast<std::uintptr_t>(granule) % 8 == 0) {
      std::atomic_ref{*reinterpret_cast<std::uint64_t*>(granule)}.store(value * kInEachByte,
                                                                        std::memory_order_relaxed);
      granule += 8;
    } else {
      std::atomic_ref{*granule++}.store(value, std::memory_order_relaxed);
    }
  }
}

// Changes the state of each granule that has the bit `where`, also eight at a time. The range is
// the start of a heap, and the next heap begins at a huge page, so it is safe to go a little
// beyond.
inline void change_states(Words begin, Words end, State where, State add, State remove) {
  for (Words at = begin; at < end; at += 8 * kGranuleWords) {
    const std::atomic_ref eight{
        *reinterpret_cast<std::uint64_t*>(&address_space.states[at / kGranuleWords])};
    __builtin_prefetch(&address_space.states[at / kGranuleWords] + 4096, 1);
    const std::uint64_t before = eight.load(std::memory_order_relaxed);
    const std::uint64_t chosen = before / where & kInEachByte;
    eight.store((before & ~(chosen * remove)) | chosen * add, std::memory_order_relaxed);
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
  // Unsigned, so that an address below it is far beyond it.
  bool contains(const void* address) const { return words_to(address) - begin_ < size_; }

 private:
  Offset begin_;
  Words size_;
};

}  // namespace heapling::core
