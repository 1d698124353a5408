// reserve.h: how free memory is divided between mutators and the collector's copies.
//
// A one-pass evacuation frees nothing until it ends, so the copies and all that is allocated
// meanwhile must fit in what was free at the flip.
#pragma once

#include <algorithm>

#include "heapling/support/settings/settings.h"

namespace heapling {

// Kept back at all times, so that a major cycle can always make some progress.
constexpr Bytes least_reserve(Bytes capacity, const Tuning& tuning) {
  return percent_of(capacity, tuning.evac_reserve_percent);
}

// Young survivors are a guess, so they get a margin. Old live bytes have been counted, and need
// room only for the gaps in buffers. Each destination leaves a region part empty.
constexpr Bytes room_to_copy(Bytes survivors, Bytes old_live, const Settings& settings) {
  return scaled(survivors, settings.tuning.evac_waste) + old_live + old_live / 32 +
         settings.region_size;
}

// The old live bytes that a major cycle may choose. No young cycle can run until it ends, so
// mutators keep what they would allocate `meanwhile`, from an eighth to a half of what is free.
constexpr Bytes copy_budget(Bytes free, Bytes survivors, Bytes meanwhile,
                            const Settings& settings) {
  const Bytes room = free - std::clamp(meanwhile, free / 8, free / 2);
  return (room - room_to_copy(survivors, {}, settings)) * 32 / 33;
}

}  // namespace heapling
