// object.h: the layout of an object: one header word, then its payload.
//
//   63                32 31    16 15       4  3   2    1         0
//   | payload in bytes  |  type  | slot map  | shape | self | forwarded |
//
// The slot map repeats, for a small type, where its references are: one bit for each 32 bits of
// payload. It spares the collector three dependent loads an object.
// Once the object is copied, the upper half names the copy, and the original is a from-space copy.
//
// Invariant "parsable": in a pause with TLABs retired, a region is objects from its beginning to
// its top with no gap, since whatever is left unused becomes a filler.
#pragma once

#include <atomic>
#include <cstdint>

#include "heapling/heap/address_space.h"

namespace heapling::core {

using TypeId = std::uint32_t;

// Where the references in a payload are.
enum class Shape : std::uint8_t {
  kPlain,       // nowhere
  kFields,      // where its type says
  kReferences,  // in every 32 bits
  kValues,      // in any 64 bits that are tagged as one
};

struct Header {
  static constexpr std::uint64_t kForwarded = 1;
  static constexpr std::uint64_t kSelfForwarded = 2;
  static constexpr std::uint64_t kMaxPayload = 0xFFFF'FFF8;
  static constexpr TypeId kFiller = 0;

  static constexpr unsigned kMappedSlots = 12;

  static constexpr Header of(TypeId type, Shape shape, std::uint64_t payload, unsigned map = 0) {
    return {payload << 32U | type << 16U | map << 4U | static_cast<unsigned>(shape) << 2U};
  }

  constexpr Header forwarding_to(Offset copy) const {
    return {std::uint64_t{copy} << 32U | static_cast<std::uint32_t>(bits) | kForwarded};
  }

  constexpr bool forwarded() const { return (bits & kForwarded) != 0; }
  constexpr bool self_forwarded() const { return (bits & kSelfForwarded) != 0; }
  constexpr bool reached() const { return (bits & (kForwarded | kSelfForwarded)) != 0; }
  constexpr Shape shape() const { return static_cast<Shape>(bits >> 2U & 3U); }
  constexpr TypeId type() const { return static_cast<std::uint32_t>(bits) >> 16U; }
  constexpr unsigned slot_map() const { return static_cast<std::uint16_t>(bits) >> 4U; }
  constexpr std::uint64_t payload() const { return bits >> 32U; }
  constexpr Words words() const { return 1 + ((payload() + kWordSize - 1) / kWordSize); }

  std::uint64_t bits;
};

// A reference as the collector sees it: untyped, and perhaps stale.
struct Object {
  explicit constexpr operator bool() const { return offset != 0; }
  constexpr bool operator==(const Object&) const = default;

  State state() const { return state_at(offset); }
  std::byte* address() const { return address_of(offset); }
  std::byte* payload() const { return address() + kWordSize; }

  // Pairing "forwardee": acquires the copy released by forward_to().
  Header header() const { return {header_word().load(std::memory_order_acquire)}; }

  // The size of a live object never changes, so this needs no ordering.
  std::uint64_t payload_size() const {
    return Header{header_word().load(std::memory_order_relaxed)}.payload();
  }

  // For an object that no other thread can see yet.
  void initialize(Header header) const {
    *reinterpret_cast<std::uint64_t*>(address()) = header.bits;
  }
  // Pairing "forwardee": releases the payload that this header describes to header().
  void set_header(Header header) const {
    header_word().store(header.bits, std::memory_order_release);
  }

  // Changes some bits while another thread may be changing others. Pairing "forwardee", as above.
  void flip_header_bits(std::uint64_t bits) const {
    header_word().fetch_xor(bits, std::memory_order_release);
  }

  // Makes `copy` the one version of this object, unless another thread has chosen one first.
  // Returns the winner. An object that is its own copy stays where it is.
  Object forward_to(Object copy, Header seen, bool& won) const {
    const std::uint64_t mine =
        copy == *this ? seen.bits | Header::kSelfForwarded : seen.forwarding_to(copy.offset).bits;
    // Pairing "forwardee": winning releases the fields we copied to header(); losing acquires
    // the fields that the winner copied.
    won = header_word().compare_exchange_strong(seen.bits, mine, std::memory_order_acq_rel,
                                                std::memory_order_acquire);
    return won ? copy : forwardee(seen);
  }

  // The version that every thread must use, or null if evacuation has not reached this object.
  constexpr Object forwardee(Header header) const {
    if (header.forwarded()) return {static_cast<Offset>(header.payload())};
    return header.self_forwarded() ? *this : Object{};
  }

  // Works on a from-space copy too, whose size went with the object.
  Words words() const {
    const Header own = header();
    return (own.forwarded() ? forwardee(own).header() : own).words();
  }

  Offset offset = 0;

 private:
  std::atomic_ref<std::uint64_t> header_word() const {
    return std::atomic_ref{*reinterpret_cast<std::uint64_t*>(address())};
  }
};

inline void fill(Words begin, Words end) {
  if (begin == end) return;
  Object{static_cast<Offset>(begin)}.set_header(
      Header::of(Header::kFiller, Shape::kPlain, (end - begin - 1) * kWordSize));
}

}  // namespace heapling::core
