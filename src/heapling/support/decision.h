// decision.h: why a cycle started, as data.
#pragma once

#include <cstdint>

namespace heapling {

enum class Rule : std::uint8_t { kExplicit, kAllocationFailure, kNurseryFull, kRememberedSetFull };

struct Decision {
  Rule rule = Rule::kExplicit;
};

}  // namespace heapling
