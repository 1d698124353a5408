// cluster.h: an object, and those that it reaches without leaving its 4 KiB page.
//
// Objects that were allocated together tend to be reached together. So the marker and the evacuator
// trace a cluster at a time, in private, and only then tell other threads, by atomic instructions.
// A reference that leaves the page goes back on the stack.
//
// A page lies within one region, so the members of a cluster share an age and a state.
#pragma once

#include <array>
#include <cstdint>

#include "heapling/heap/mark_bitmap.h"

namespace heapling::core {

class Cluster {
 public:
  static constexpr Offset kWords = words_in(4_KiB);
  static_assert(kGranuleWords % kWords == 0);

  explicit Cluster(Object first) : page_(first.offset - (first.offset % kWords)) { add(first); }

  static bool same_page(Object one, Object other) { return (one.offset ^ other.offset) < kWords; }
  bool could_hold(Object object) const { return same_page({page_}, object); }

  // Returns whether it is a new member.
  bool add(Object object) {
    std::uint64_t& block = block_of(object);
    if ((block & MarkBitmap::bit(object.offset)) != 0) return false;
    block |= MarkBitmap::bit(object.offset);
    return true;
  }

 private:
  std::uint64_t& block_of(Object object) {
    return members_[object.offset % kWords / MarkBitmap::kBlockWords];
  }

  Offset page_;
  std::array<std::uint64_t, kWords / MarkBitmap::kBlockWords> members_{};
};

}  // namespace heapling::core
