#include "heapling/heuristics/hole_reuse.h"

#include <algorithm>
#include <set>

namespace heapling {
namespace {

std::vector<Candidate> sparsest_first(std::span<const Candidate> regions) {
  std::vector<Candidate> sorted(regions.begin(), regions.end());
  std::ranges::sort(sorted, {}, [](const Candidate& it) {
    return std::pair{share(it.live, it.garbage + it.live), it.index};
  });
  return sorted;
}

}  // namespace

Bytes live_that_fits(std::span<const Candidate> regions, Bytes room, double usable) {
  Bytes holes;
  for (const Candidate& region : regions) holes += region.garbage;
  Bytes live;
  for (const Candidate& region : sparsest_first(regions)) {
    holes = holes - region.garbage;
    if (live + region.live > room + scaled(holes, usable)) break;
    live += region.live;
  }
  return std::max(live, room);
}

std::vector<std::uint32_t> regions_to_sweep(std::span<const Candidate> regions,
                                            const CollectionSet& evacuated) {
  const std::set<std::uint32_t> leaving(evacuated.indices.begin(), evacuated.indices.end());
  std::vector<std::uint32_t> indices;
  for (const Candidate& region : sparsest_first(regions)) {
    if (region.garbage < region.live / 64) break;
    if (!leaving.contains(region.index)) indices.push_back(region.index);
  }
  return indices;
}

}  // namespace heapling
