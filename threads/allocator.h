// allocator.h: the slow path of allocation: a TLAB's tail, a new TLAB, or memory outside any.
//
// It polls and waits before it has the memory, and never after. So no pause sees an object without
// a header.
#pragma once

#include <cstdint>

#include "heapling/threads/allocation.h"
#include "heapling/threads/waiters.h"

namespace heapling::core {

struct AllocatorParts {
  const Settings& settings;
  Scheduler& scheduler;
  EventQueue& events;
  const Safepoint& safepoint;
  Waiters& waiters;
  CycleStatistics& statistics;
};

class Allocator : AllocatorParts {
 public:
  explicit Allocator(const AllocatorParts& parts) : AllocatorParts(parts) {}

  // Throws OutOfMemory.
  Allocation allocate(MutatorState& thread, Header header);
  // Throws OutOfMemory for a request that no collection could make room for.
  [[noreturn]] void refuse(Bytes request);

  void attach(MutatorState& thread);
  void detach(MutatorState& thread);
  // In a pause. It also resizes each thread's next TLAB, and sets the blocked threads aside.
  void retire_tlabs(std::uint64_t cycle);

 private:
  Allocation try_allocate(MutatorState& thread, Words words);
  TlabSpace space_for(const MutatorState& thread) const;

  TlabSizing sizing_{settings.tlab, settings.region_size};
};

}  // namespace heapling::core
