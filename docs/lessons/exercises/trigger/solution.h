#pragma once

#include "heapling/heuristics/triggers.h"

// Start when memory would not outlast two cycles, at the average rate or at the latest, whichever
// is higher. One cycle is the least that could work; the second is for a rate that is still rising.
inline bool should_start(const heapling::Outlook& heap) {
  if (!heap.cycle || !heap.average_rate) return heap.available < heap.capacity / 2;
  heapling::BytesPerSecond rate = *heap.average_rate;
  if (heap.fast) rate = std::max(rate, heap.fast->sample.rate());
  return heap.allocatable() < rate * (2 * heap.cycle->time());
}
