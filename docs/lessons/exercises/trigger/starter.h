// Never let the mutators stall, and run at most half as many cycles again as `adaptive` does.
#pragma once

#include "heapling/heuristics/triggers.h"

// Asked about every millisecond between cycles. See Outlook for all that it may use.
inline bool should_start(const heapling::Outlook& heap) {
  return heap.available < heap.capacity / 10;
}
