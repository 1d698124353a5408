// work.h: one step of tracing that remains to be done, and a thread's stock of them.
//
// Invariant "bounded steps": no item stands for more than a chunk of an array or of a region, so
// a thread that is tracing is never far from its next poll.
#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "heapling/heap/area.h"
#include "heapling/heap/type.h"
#include "heapling/support/native.h"

namespace heapling::core {

// Packed into a word: the kind in the low two bits, and above it an address or an offset.
class Work {
 public:
  enum class Kind : std::uint8_t {
    kReferenceSlot,
    kTaggedSlot,
    kElements,  // an array, from an index on
    kObject,    // to the marker an object; to the evacuator a region, from this object on
  };

  template <class Bits>
  static Work of(Slot<Bits> slot) {
    return {reinterpret_cast<std::uintptr_t>(slot.address),
            Slot<Bits>::kTagged ? Kind::kTaggedSlot : Kind::kReferenceSlot};
  }
  static Work of(Object object) { return {std::uint64_t{object.offset} << 32U, Kind::kObject}; }
  static Work elements(Object array, std::size_t from) {
    return {std::uint64_t{array.offset} << 32U | from << 2U, Kind::kElements};
  }

  Kind kind() const { return static_cast<Kind>(bits_ & 3U); }
  bool is_slot() const { return kind() <= Kind::kTaggedSlot; }
  template <class Bits>
  Slot<Bits> slot() const {
    return {reinterpret_cast<Bits*>(bits_ & ~std::uint64_t{3})};  // NOLINT(*-int-to-ptr)
  }
  Object object() const { return {static_cast<Offset>(bits_ >> 32U)}; }
  std::size_t index() const { return static_cast<std::uint32_t>(bits_) >> 2U; }

  auto operator<=>(const Work&) const = default;

 private:
  Work(std::uint64_t place, Kind kind) : bits_(place | static_cast<unsigned>(kind)) {}

  std::uint64_t bits_;
};

// A stack of work. It is also the unit in which threads hand work to each other.
using Packet = NativeVector<Work>;
using PacketList = std::deque<Packet, NativeAllocator<Packet>>;

// A thread hands on a buffer that has grown to this.
constexpr std::size_t kPacketSize = 256;
// Tracing looks up from its work after about this many slots or small objects.
constexpr std::ptrdiff_t kBatchSize = 256;
constexpr std::size_t kChunkSize = 64;
// How far ahead to prefetch when memory is likely to be read in order.
constexpr Words kLookAhead = words_in(768_B);

// Visits the next chunk of an array, and leaves the rest under whatever the visits push.
template <class Visitor>
void visit_chunk(Work elements, Packet& stack, Visitor&& visit) {
  const Object array = elements.object();
  const Header header = array.header();
  const std::size_t end = std::min(element_count(header), elements.index() + kChunkSize);
  if (end < element_count(header)) stack.push_back(Work::elements(array, end));
  for_each_element(array, header.shape(), elements.index(), end, visit);
}

// Notices that a trace is reading memory in order, and then prefetches ahead of it. Objects that
// were allocated together tend to be reached together, in runs too short for the processor's own
// prefetcher to catch.
class Streak {
 public:
  // Within a cache line or two of the last one visited.
  bool is_near(Object object) const { return object.offset - last_.offset + kLine <= 3 * kLine; }

  void visit(Object object) {
    length_ = is_near(object) ? length_ + 1 : 0;
    last_ = object;
    if (length_ < 2) return;
    for (Words ahead = length_ == 2 ? kLine : kLookAhead; ahead <= kLookAhead; ahead += kLine) {
      __builtin_prefetch(address_of(object.offset + ahead));
    }
  }

 private:
  static constexpr Offset kLine = 8;

  Object last_;
  unsigned length_ = 0;
};

// What a thread holds for the collector. Mutators have one too: they assist, and their barriers
// make work.
struct Tracer {
  Packet marking;
  Packet evacuating;
  Packet remembered;
  std::array<Stretch, kOldAge + 1> copy_buffers{};  // by the age of the region copied from
};

}  // namespace heapling::core
