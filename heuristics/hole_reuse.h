// hole_reuse.h: what a major cycle sweeps, and how much it can evacuate into the holes.
//
// Sweeping gets the garbage back for little more than the price of marking. Evacuation is needed
// only for what holes cannot serve: the nursery, large objects, and giving memory back.
#pragma once

#include <span>
#include <vector>

#include "heapling/heuristics/collection_set.h"
#include "heapling/support/events/decision.h"

namespace heapling {

// The program, a thread that found no room, and a heap at rest all want whatever can be freed.
constexpr bool evacuates_all_it_can(Rule cause) {
  return cause == Rule::kExplicit || cause == Rule::kAllocationFailure ||
         cause == Rule::kInjected || cause == Rule::kGuaranteedInterval;
}

// The live bytes of the sparsest regions that fit in `room`, and in the `usable` share of the other
// regions' holes.
Bytes live_that_fits(std::span<const Candidate> regions, Bytes room, double usable);

// The regions that stay and have holes worth finding, the sparsest first. They are swept from the
// last, which leaves the sparsest to become empty, or cheap to evacuate.
std::vector<std::uint32_t> regions_to_sweep(std::span<const Candidate> regions,
                                            const CollectionSet& evacuated);

}  // namespace heapling
