// model_heap.h: the simulator's heap, which has sizes but no objects.
//
// Used = regions holding survivors + bytes allocated since marking last began + whatever the
// running cycle has yet to free.
//
// Most allocation dies before it is marked. A small share survives, scattered over new regions,
// and as much older data dies, unevenly. So a collection-set rule has real choices to make.
#pragma once

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "heapling/heuristics/policy.h"

namespace heapling {

// From 0 up to 1, and the same with every standard library.
inline double uniform(std::mt19937_64& random) {
  return static_cast<double>(random() >> 11U) * 0x1p-53;
}

class ModelHeap {
 public:
  ModelHeap(const Settings& settings, Bytes live, double survival);

  Bytes used() const { return region_size_ * regions_.size() + unmarked_ + marking_; }
  Bytes live() const;
  Bytes retained() const { return region_size_ * regions_.size() + reserve_; }
  // What mutators may still take, of `capacity`.
  Bytes available(Bytes capacity) const { return capacity - reserve_ - used(); }

  void allocate(Bytes size) { unmarked_ += size; }
  // What is allocated from now on counts as live in this cycle.
  void begin_marking() { marking_ += std::exchange(unmarked_, {}); }
  // Finds up to `live` bytes alive, frees the empty regions and lets the policy choose among the
  // rest.
  CollectionSet end_marking(Bytes live, const Policy& policy, std::mt19937_64& random);
  void evacuate(const CollectionSet& chosen);
  void compact();

 private:
  void kill(Bytes amount, std::mt19937_64& random);
  void scatter(Bytes survivors, std::mt19937_64& random);
  void pack(Bytes live);

  Bytes size_;
  Bytes region_size_;
  Bytes reserve_;
  Bytes max_live_;
  double survival_;
  std::vector<Bytes> regions_;  // the live bytes of each
  Bytes marking_;
  Bytes unmarked_;
};

}  // namespace heapling
