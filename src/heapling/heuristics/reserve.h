// reserve.h: how free memory is divided between mutators and the collector's copies.
//
// Invariant "room to copy": a one-pass evacuation frees nothing until it ends, so the copies and
// all that is allocated meanwhile must fit in what was free at the flip.
#pragma once

#include <algorithm>

#include "heapling/support/settings.h"

namespace heapling {

// Kept back at all times, so that a major cycle can always make some progress.
constexpr Bytes least_reserve(const Settings& settings) {
  return percent_of(settings.max_size, settings.tuning.evac_reserve_percent);
}

// Buffers leave gaps, and each destination leaves a region part empty.
constexpr Bytes room_to_copy(Bytes live, const Settings& settings) {
  return scaled(live, settings.tuning.evac_waste) + settings.region_size;
}

// Copying such a region frees more than it takes.
constexpr bool is_sparse(Bytes live, Bytes region_size) { return live < region_size / 2; }

// What the major trigger sets aside, so that the next cycle can copy what the last one wanted to.
// Setting aside more than a third of the `spare` memory would only make cycles more frequent.
constexpr Bytes copy_room(Bytes wanted_live, Bytes spare, const Settings& settings) {
  return std::min(scaled(wanted_live, settings.tuning.evac_waste), spare / 3);
}

// The old live bytes that a major cycle may choose. Mutators keep a third of what is free, since
// no young cycle can run until it ends.
constexpr Bytes copy_budget(Bytes free, Bytes young_survivors, const Tuning& tuning) {
  return scaled(free * 2 / 3, 1 / tuning.evac_waste) - young_survivors;
}

}  // namespace heapling
