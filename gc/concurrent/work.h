// work.h: one step of tracing that remains to be done, and a thread's stock of them.
//
// Invariant "bounded steps": no item stands for more than a chunk of an array or of a region, so
// a thread that is tracing is never far from its next poll.
#pragma once

#include <array>
#include <cstdint>
#include <list>

#include "heapling/gc/concurrent/free_list.h"
#include "heapling/gc/concurrent/shared_bump_allocator.h"
#include "heapling/heap/type.h"
#include "heapling/support/platform/native.h"

namespace heapling::core {

// Packed into a word: the kind in the low two bits, and above it an address or an offset.
class Work {
 public:
  enum class Kind : std::uint8_t {
    kReferenceSlot,
    kTaggedSlot,
    kElements,  // an array, from an index on
    kObject,    // to the marker an object; to the evacuator, unless grey, a region from here on
  };

  Work() = default;
  static Work of(AnySlot slot) {
    return {reinterpret_cast<std::uintptr_t>(slot.address),
            slot.tagged ? Kind::kTaggedSlot : Kind::kReferenceSlot};
  }
  static Work of(Object object) { return {std::uint64_t{object.offset} << 32U, Kind::kObject}; }
  // An object that has been marked or copied, and has yet to be scanned.
  static Work grey(Object object) { return {of(object).bits_ | 4U, Kind::kObject}; }
  static Work elements(Object array, std::size_t from) {
    return {std::uint64_t{array.offset} << 32U | from << 2U, Kind::kElements};
  }

  Kind kind() const { return static_cast<Kind>(bits_ & 3U); }
  bool is_grey() const { return kind() == Kind::kObject && index() != 0; }
  bool is_slot() const { return kind() <= Kind::kTaggedSlot; }
  template <class Bits>
  Slot<Bits> slot() const {
    return {reinterpret_cast<Bits*>(bits_ & ~std::uint64_t{3})};  // NOLINT(*-int-to-ptr)
  }
  template <class Visitor>
  void visit_slot(Visitor&& visit) const {
    kind() == Kind::kReferenceSlot ? visit(slot<std::uint32_t>()) : visit(slot<std::uint64_t>());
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
using PacketList = std::list<Packet, NativeAllocator<Packet>>;

// A thread hands on a buffer that has grown to this.
constexpr std::size_t kPacketSize = 256;
// Tracing looks up from its work after about this many slots or small objects.
constexpr std::ptrdiff_t kBatchSize = 256;
constexpr std::size_t kChunkSize = 64;

// Visits the next chunk of an array, and leaves the rest under whatever the visits push.
template <class Visitor>
void visit_chunk(Work elements, Packet& stack, Visitor&& visit) {
  const Object array = elements.object();
  const Header header = array.header();
  const std::size_t end = std::min(element_count(header), elements.index() + kChunkSize);
  if (end < element_count(header)) stack.push_back(Work::elements(array, end));
  for_each_element(array, header.shape(), elements.index(), end, visit);
}

// Such an array is scanned a chunk at a time.
constexpr bool has_many_slots(Header header) {
  return header.shape() >= Shape::kReferences && element_count(header) > kChunkSize;
}

// Visits an object's slots now if they are few, or else leaves them on the stack.
template <class Visitor>
[[gnu::always_inline]] inline void scan(Object object, Header header, Packet& stack,
                                        Visitor&& visit) {
  if (header.shape() == Shape::kFields) {
    for_each_field(object, header, visit);
  } else if (has_many_slots(header)) {
    stack.push_back(Work::elements(object, 0));
  } else if (header.shape() != Shape::kPlain) {
    for_each_element(object, header.shape(), 0, element_count(header), visit);
  }
}

struct FreeLists {
  FreeList& of(Age age) { return by_age[age - kOldAge]; }

  std::array<FreeList, kAges - kOldAge> by_age{};
  Words marked = 0;  // what was taken from them during marking
};

// What a thread holds for the collector. Mutators have one too: they assist, and their barriers
// make work.
struct Tracer {
  Packet marking;
  Packet evacuating;
  Packet remembered;
  std::array<Range, kAges> copy_buffers{};  // by the age of the region copied from
  FreeLists holes{};
};

}  // namespace heapling::core
