// Waste at most 3% of the memory, with at most one trip to the shared heap for three objects.
// No object is larger than a TLAB.
#pragma once

#include "given.h"

class Allocator {
 public:
  std::size_t allocate(SharedHeap& heap, std::size_t size) {
    if (size > end_ - top_) {
      top_ = heap.carve(kTlabSize);  // whatever was left of the last one is lost
      end_ = top_ + kTlabSize;
    }
    return (top_ += size) - size;
  }

 private:
  std::size_t top_ = 0;
  std::size_t end_ = 0;
};
