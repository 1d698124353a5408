// hole_reuse.h: what a major cycle sweeps, and how much it must evacuate besides.
//
// Sweeping gets the garbage back for little more than the price of marking. Evacuation is needed
// only for what holes cannot serve: the nursery, large objects, and giving memory back.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "heapling/heuristics/collection_set.h"

namespace heapling {

// The whole regions to free, so that the old generation leaves `needed` of the capacity. Any
// evacuation visits every live object, so it waits until half of that is missing.
constexpr Bytes regions_to_free(Bytes old_regions, Bytes needed, Bytes capacity) {
  const Bytes missing = old_regions + needed - capacity;
  return missing > needed / 2 ? missing + needed / 2 : Bytes{};
}

// Holes are of use only while the whole regions last, if a share of what is allocated fits no hole.
constexpr Bytes usable_memory(Bytes regions, Bytes holes, double too_large) {
  return too_large > 0 ? std::min(regions + holes, scaled(regions, 1 / too_large))
                       : regions + holes;
}

// The live bytes of the sparsest regions that fit in `room` and the holes of the other regions.
Bytes live_that_fits(std::span<const Candidate> regions, Bytes room);

// The regions that stay and have holes worth finding, the sparsest first. They are swept from the
// last, which leaves the sparsest to become empty, or cheap to evacuate.
std::vector<std::uint32_t> regions_to_sweep(std::span<const Candidate> regions,
                                            const CollectionSet& evacuated);

}  // namespace heapling
