// sparse_type.h: which type, if any, is the thin spine of a structure that is mostly payload.
//
// A type is chosen only if its objects lie far apart. Then following its links misses the cache at
// every step, and a slower way to allocate it costs little.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "heapling/support/units.h"

namespace heapling {

struct TypeCount {
  std::uint32_t type = 0;
  std::uint64_t objects = 0;
  Bytes size{};  // of each
};

constexpr Bytes kSparseSpacing = 512_B;

struct SparseType {
  std::uint32_t type = 0;
  Bytes spacing{};  // the evidence: what is allocated from one of its objects to the next
};

// `linked` counts the types that have a field of their own type, among `sampled` bytes of objects.
// A tie goes to the first.
inline std::optional<SparseType> sparse_type(const std::vector<TypeCount>& linked, Bytes sampled) {
  constexpr std::uint64_t kFewest = 4;
  std::optional<SparseType> commonest;
  for (const TypeCount& count : linked) {
    if (count.objects < kFewest) continue;
    const Bytes spacing = sampled / count.objects;
    if (spacing < std::max(kSparseSpacing, count.size * 4)) continue;
    if (!commonest || spacing < commonest->spacing) commonest = {count.type, spacing};
  }
  return commonest;
}

}  // namespace heapling
