// reserve.h: how free memory is divided between mutators and the collector's copies.
//
// A one-pass evacuation frees nothing until it ends, so the copies and all that is allocated
// meanwhile must fit in what was free at the flip.
#pragma once

#include <algorithm>
#include <vector>

#include "heapling/heuristics/collection_set.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

// Kept back at all times, so that a major cycle can always make some progress.
constexpr Bytes least_reserve(const Settings& settings) {
  return percent_of(settings.max_size, settings.tuning.evac_reserve_percent);
}

// Young survivors are a guess, so they get a margin. Old live bytes have been counted, and need
// room only for the gaps in buffers. Each destination leaves a region part empty.
constexpr Bytes room_to_copy(Bytes survivors, Bytes old_live, const Settings& settings) {
  return scaled(survivors, settings.tuning.evac_waste) + old_live + old_live / 32 +
         settings.region_size;
}

// The live bytes whose copying makes a major cycle free the most for its work. Marking and walking
// cost about three quarters of what copying everything `marked` would, whatever is chosen; so a
// region is worth it while its own garbage for each live byte beats the cycle's average.
inline Bytes worth_copying(std::vector<Candidate> regions, Bytes immediate_garbage, Bytes marked) {
  std::ranges::sort(regions, {}, &Candidate::live);
  Bytes live;
  Bytes freed = immediate_garbage;
  for (const Candidate& region : regions) {
    if (share(region.garbage, region.live) < share(freed, marked * 3 / 4 + live)) break;
    live += region.live;
    freed += region.garbage;
  }
  return live;
}

// What the major trigger sets aside, so that the next cycle can copy what the last one wanted to.
// Setting aside more than a third of the `spare` memory would only make cycles more frequent.
constexpr Bytes copy_room(Bytes wanted_live, Bytes spare, const Settings& settings) {
  return std::min(scaled(wanted_live, settings.tuning.evac_waste), spare / 3);
}

// The old live bytes that a major cycle may choose. No young cycle can run until it ends, so
// mutators keep what they would allocate `meanwhile`, from an eighth to a half of what is free.
constexpr Bytes copy_budget(Bytes free, Bytes survivors, Bytes meanwhile,
                            const Settings& settings) {
  const Bytes room = free - std::clamp(meanwhile, free / 8, free / 2);
  return (room - room_to_copy(survivors, {}, settings)) * 32 / 33;
}

}  // namespace heapling
