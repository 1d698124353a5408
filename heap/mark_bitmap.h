// mark_bitmap.h: one bit per word of the heap. An object is marked if its first word's bit is set.
//
// The concurrent collector then sets the bits of the object's other words too. So a run of clear
// bits is a run of dead words, and can be found without reading any object.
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
#include "heapling/heap/range.h"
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

  void mark_words(Range words) {
    for_each_block(words, [&](Offset at, std::uint64_t bits) {
      if (bits == kAll) return block(at).store(bits, std::memory_order_relaxed);
      block(at).fetch_or(bits, std::memory_order_relaxed);
    });
  }
  void unmark_words(Range words) {
    for_each_block(words, [&](Offset at, std::uint64_t bits) {
      block(at).fetch_and(~bits, std::memory_order_relaxed);
    });
  }

  bool is_marked(Object object) const {
    return (block(object.offset).load(std::memory_order_relaxed) & bit(object.offset)) != 0;
  }

  // The first marked word in [from, end), or `end`; and the first unmarked one.
  Offset next_marked(Offset from, Offset end) const { return next(from, end, 0); }
  Offset next_unmarked(Offset from, Offset end) const { return next(from, end, kAll); }

  // These two take whole blocks.
  Words count(Range words) const {
    Words marked = 0;
    for (Words at = words.begin; at < words.end; at += kBlockWords) {
      const std::uint64_t bits = block(static_cast<Offset>(at)).load(std::memory_order_relaxed);
      marked += bits + 1 <= 1 ? bits & kBlockWords : std::popcount(bits);  // mostly all, or none
    }
    return marked;
  }
  void clear(Range words) {
    for (Words at = words.begin; at < words.end; at += kBlockWords) {
      block(static_cast<Offset>(at)).store(0, std::memory_order_relaxed);
    }
  }
  // Inlined by force: GCC drops a call that does nothing but prefetch.
  [[gnu::always_inline]] void prefetch(Object object) const {
    __builtin_prefetch(block_of(object.offset), 1);
  }

  std::uint64_t* block_of(Offset offset) const {
    return blocks_ + ((offset - begin_) / kBlockWords);
  }
  static std::uint64_t bit(Offset offset) { return std::uint64_t{1} << offset % kBlockWords; }
  std::span<std::byte> bytes() const { return memory_.bytes(); }

 private:
  static constexpr std::uint64_t kAll = ~std::uint64_t{0};

  [[gnu::always_inline]] static void for_each_block(Range words, auto visit) {
    for (Words at = words.begin; at < words.end; at = (at | (kBlockWords - 1)) + 1) {
      const Words count = std::min(words.end - at, kBlockWords);
      visit(static_cast<Offset>(at), kAll >> (kBlockWords - count) << at % kBlockWords);
    }
  }
  Offset next(Offset from, Offset end, std::uint64_t inverted) const {
    for (; from < end; from = (from | (kBlockWords - 1)) + 1) {
      const std::uint64_t bits =
          (block(from).load(std::memory_order_relaxed) ^ inverted) >> from % kBlockWords;
      if (bits != 0) return std::min(end, from + static_cast<Offset>(std::countr_zero(bits)));
    }
    return end;
  }
  std::atomic_ref<std::uint64_t> block(Offset offset) const {
    return std::atomic_ref{*block_of(offset)};
  }

  Offset begin_;
  Mapping memory_;
  std::uint64_t* blocks_;
};

}  // namespace heapling::core
