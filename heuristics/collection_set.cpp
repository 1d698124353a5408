#include "heapling/heuristics/collection_set.h"

#include <cmath>

namespace heapling {

Bytes plain_max_live(Bytes capacity, const Tuning& tuning) {
  return percent_of(capacity, tuning.evac_reserve_percent / tuning.evac_waste);
}

bool mostly_immediate(const CollectionSetInputs& heap, double percent) {
  Bytes total = heap.immediate_garbage;
  for (const Candidate& region : heap.regions) total += region.garbage;
  return std::floor(share(heap.immediate_garbage * 100, total)) > percent;
}

Bytes garbage_goal(const CollectionSetInputs& heap, const Tuning& tuning) {
  return percent_of(heap.capacity, tuning.min_free_percent) + heap.max_live - heap.free;
}

}  // namespace heapling
