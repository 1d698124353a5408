// The memory that all threads share. Addresses are just numbers here.
#pragma once

#include <cstddef>

constexpr std::size_t kTlabSize = 32 * 1024;

class SharedHeap {
 public:
  // Gives the address of `size` fresh bytes. In a real heap each such trip is an atomic operation.
  std::size_t carve(std::size_t size) {
    ++trips_;
    return (top_ += size) - size;
  }

  std::size_t trips() const { return trips_; }
  std::size_t carved() const { return top_; }

 private:
  std::size_t top_ = 0;
  std::size_t trips_ = 0;
};
