// mark_bitmap.h: one bit per word of the heap, set at the first word of each marked object.
//
// Invariant "clean bitmap": every bit is clear when marking starts.
//
// The bits publish nothing, so they are relaxed: a reader either may be wrong, at the price of
// logging an object twice, or runs after the pause that ended marking.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>

#include "heapling/heap/object.h"
#include "heapling/support/platform/mapping.h"

namespace heapling::core {

class MarkBitmap {
 public:
  static constexpr Words kBlockWords = 64;  // the part of the heap that one word of bits covers

  explicit MarkBitmap(const Reservation& heap)
      : begin_(heap.begin()), memory_(heap.size() / 8), blocks_(memory_.as<std::uint64_t>()) {}

  // Returns whether this call was the one to mark it.
  bool mark(Object object) {
    const std::uint64_t mask = bit(object.offset);
    if (is_marked(object)) return false;
    return (block(object.offset).fetch_or(mask, std::memory_order_relaxed) & mask) == 0;
  }

  // The same, for when no other thread is marking.
  bool mark_alone(Object object) {
    if (is_marked(object)) return false;
    *block_of(object.offset) |= bit(object.offset);
    return true;
  }

  // Marks several objects of the block that `offset` is in. Returns those that were marked already.
  std::uint64_t mark(Offset offset, std::uint64_t objects) {
    return block(offset).fetch_or(objects, std::memory_order_relaxed) & objects;
  }

  bool is_marked(Object object) const {
    return (block(object.offset).load(std::memory_order_relaxed) & bit(object.offset)) != 0;
  }

  // The first marked word in [from, end), or `end`.
  Offset next_marked(Offset from, Offset end) const {
    for (; from < end; from = (from | (kBlockWords - 1)) + 1) {
      const std::uint64_t bits = block(from).load(std::memory_order_relaxed) >> from % kBlockWords;
      if (bits != 0) return std::min(end, from + static_cast<Offset>(std::countr_zero(bits)));
    }
    return end;
  }

  void clear(Offset begin, Words size) { std::fill_n(block_of(begin), size / kBlockWords, 0); }
  void prefetch(Object object) const { __builtin_prefetch(block_of(object.offset), 1); }

  std::uint64_t* block_of(Offset offset) const {
    return blocks_ + ((offset - begin_) / kBlockWords);
  }
  static std::uint64_t bit(Offset offset) { return std::uint64_t{1} << offset % kBlockWords; }
  std::span<std::byte> bytes() const { return memory_.bytes(); }

 private:
  std::atomic_ref<std::uint64_t> block(Offset offset) const {
    return std::atomic_ref{*block_of(offset)};
  }

  Offset begin_;
  Mapping memory_;
  std::uint64_t* blocks_;
};

}  // namespace heapling::core
