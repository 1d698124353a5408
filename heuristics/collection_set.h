// collection_set.h: which regions a major cycle evacuates.
//
// A rule is shown each candidate once and says yes or no, so no rule, a user's included, can name a
// region twice or one that may not move.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "heapling/support/settings/tuning.h"

namespace heapling {

// A regular region in which marking found something live.
struct Candidate {
  std::uint32_t index = 0;
  Bytes live{};
  Bytes garbage{};
};

struct CollectionSetInputs {
  std::span<const Candidate> regions{};
  Bytes region_size{};
  Bytes capacity{};
  Bytes free{};               // empty regions, immediate garbage included
  Bytes immediate_garbage{};  // in regions with nothing live, which are freed without copying
  Bytes max_live{};           // how much there is room and time to copy
  // If sweeping will get the garbage back anyway: the whole regions that are wanted besides.
  std::optional<Bytes> wanted{};
};

struct CollectionSet {
  std::vector<std::uint32_t> indices{};
  bool abbreviated = false;  // nothing was chosen, so the cycle skips evacuation
  Bytes live{};
  Bytes garbage{};
};

// The copy budget that a fixed evacuation reserve gives.
Bytes plain_max_live(Bytes capacity, const Tuning& tuning);

// Whether so much of the garbage is immediate that copying for the rest would not pay.
bool mostly_immediate(const CollectionSetInputs& heap, double percent);

// The garbage to collect so that the minimum free memory and the next copy budget are there.
Bytes garbage_goal(const CollectionSetInputs& heap, const Tuning& tuning);

}  // namespace heapling
