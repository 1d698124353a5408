#pragma once

#include "given.h"

class Allocator {
 public:
  std::size_t allocate(SharedHeap& heap, std::size_t size) {
    if (size > end_ - top_) {
      if (end_ - top_ > waste_limit_) {
        waste_limit_ += 32;  // or a tail that nothing fits would be kept for ever
        return heap.carve(size);
      }
      top_ = heap.carve(kTlabSize);
      end_ = top_ + kTlabSize;
      waste_limit_ = kTlabSize / 64;
    }
    return (top_ += size) - size;
  }

 private:
  std::size_t top_ = 0;
  std::size_t end_ = 0;
  std::size_t waste_limit_ = 0;
};
