// sparse_type.h: which type, if any, is the thin spine of a structure that is mostly payload.
//
// Invariant "rare enough": a type is chosen only if its objects lie far apart. Then following its
// links misses the cache at every step, and a slower way to allocate it costs little.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "heapling/support/units.h"

namespace heapling {

struct TypeCount {
  std::uint64_t objects = 0;
  Bytes size{};  // of each
};

struct SparseType {
  std::uint32_t type = 0;
  Bytes spacing{};  // the evidence: what is allocated from one of its objects to the next
};

// `linked` counts the types that have a field of their own type, among `sampled` bytes of objects.
inline std::optional<SparseType> sparse_type(const std::map<std::uint32_t, TypeCount>& linked,
                                             Bytes sampled) {
  constexpr std::uint64_t kFewest = 4;
  std::optional<SparseType> commonest;
  for (const auto& [type, count] : linked) {
    if (count.objects < kFewest) continue;
    const Bytes spacing = sampled / count.objects;
    if (spacing < std::max(512_B, count.size * 4)) continue;
    if (!commonest || spacing < commonest->spacing) commonest = {type, spacing};
  }
  return commonest;
}

}  // namespace heapling
