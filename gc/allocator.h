// allocator.h: the slow path of allocation: a TLAB's tail, a new TLAB, or memory outside any.
//
// Invariant "safepoints first": it polls, assists and waits before it has the memory and never
// after, so no pause sees an object without a header.
//
// New regions are young, except in single mode and while the young generation is being promoted
// wholesale. Then there are no young objects at all, so initialising stores still need no barrier.
#pragma once

#include <atomic>
#include <cstdint>

#include "heapling/gc/mutator_state.h"
#include "heapling/heap/area.h"
#include "heapling/heuristics/tlab_sizing.h"

namespace heapling::core {

struct Allocation {
  enum class Path : std::uint8_t { kSameTlab, kNewTlab, kOutside };

  Object object{};
  Path path = Path::kOutside;
};

class Allocator {
 public:
  Allocator(Collector& collector, const Settings& settings, Regions& regions, Scheduler& scheduler);

  // Throws OutOfMemory.
  Allocation allocate(MutatorState& thread, Header header);
  // Throws OutOfMemory for a request that no collection could make room for.
  [[noreturn]] void refuse(Bytes request);
  // From the shared heap, without waiting; null if there is no room.
  Object allocate_outside(Words words);

  void attach(MutatorState& thread);
  void detach(MutatorState& thread);

  // In a pause. The first also resizes every thread's next TLAB.
  void retire_tlabs(std::uint64_t cycle);
  void allocate_old(bool old);
  // For running mutators too.
  bool allocating_old() const { return area_.age() == kOldAge; }

 private:
  Allocation try_allocate(MutatorState& thread, Words words);
  bool keeps_spines() const;
  TlabSpace space() const;

  Collector& gc_;
  Area area_;
  Area spine_area_;
  TlabSizing sizing_;
  std::atomic<unsigned> attached_{0};  // steers TLAB sizes only, so relaxed
};

}  // namespace heapling::core
