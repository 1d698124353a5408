// reservations.h: finds addresses for a heap, within the range that all heaps share.
#pragma once

#include <cstddef>
#include <span>

#include "heapling/support/units.h"

namespace heapling::core {

// Maps the first free place that begins at a huge page. Throws std::invalid_argument if none is.
std::byte* reserve_within(std::span<std::byte> range, Bytes size);
void unreserve(std::span<std::byte> memory);

}  // namespace heapling::core
