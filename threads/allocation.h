// allocation.h: where a slow allocation found its memory.
#pragma once

#include <cstdint>

#include "heapling/heap/object.h"

namespace heapling::core {

struct Allocation {
  enum class Path : std::uint8_t { kSameTlab, kNewTlab, kOutside };

  Object object{};
  Path path = Path::kOutside;
};

}  // namespace heapling::core
