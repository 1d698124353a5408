// large_objects.h: how many regions a large object gets, and whether it shares them.
//
// An object of just over half a region wastes the rest, and so does one of just over a whole one.
// Joined regions hold several such objects end to end, and waste only what is left after the last.
#pragma once

#include "heapling/support/units.h"

namespace heapling {

constexpr Bytes whole_regions(Bytes size, Bytes region) {
  return region * ((size.count + region.count - 1) / region.count);
}

// The fewest regions that objects of this size fill to seven eighths, within an eighth of the heap.
constexpr Bytes room_for_several(Bytes object, Bytes region, Bytes heap) {
  for (Bytes room = whole_regions(object, region); room <= heap / 8; room += region) {
    if (Bytes{room.count % object.count} <= room / 8) return room;
  }
  return whole_regions(object, region);
}

// An object with regions of its own is never copied, which is worth some waste: a fifth of those
// regions, or more until all such waste comes to a 16th of the heap.
constexpr bool gets_own_regions(Bytes object, Bytes region, Bytes wasted, Bytes heap) {
  return share(object, whole_regions(object, region)) >= 0.8 || wasted < heap / 16;
}

}  // namespace heapling
