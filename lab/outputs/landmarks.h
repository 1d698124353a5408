// landmarks.h: some places at which an object is known to start.
//
// To name a slot, the locator walks from object to object until it reaches the slot. A collector
// that stops the world may have one space as large as the heap, and a walk from its start would
// take too long. So the walk begins at an object that the program has lately used.
#pragma once

#include <iterator>
#include <map>

#include "heapling/heap/object.h"

namespace heapling::core {

class Landmarks {
 public:
  // Only the lowest in each block is kept.
  void add(Object object) {
    Object& lowest = by_block_[object.offset / kBlockWords];
    if (!lowest || object.offset < lowest.offset) lowest = object;
  }

  // Null if none is known.
  Object at_or_below(Offset place) const {
    auto above = by_block_.upper_bound(place / kBlockWords);
    for (; above != by_block_.begin(); --above) {
      if (std::prev(above)->second.offset <= place) return std::prev(above)->second;
    }
    return {};
  }

  // A collection moves and frees objects.
  void clear() { by_block_.clear(); }

 private:
  static constexpr Offset kBlockWords = 4096;

  std::map<Offset, Object> by_block_;
};

}  // namespace heapling::core
