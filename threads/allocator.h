// allocator.h: the slow path of allocation: a TLAB's tail, a new TLAB, or memory outside any.
//
// It polls and waits before it has the memory, and never after. So no pause sees an object without
// a header.
#pragma once

#include <atomic>
#include <cstdint>

#include "heapling/threads/allocation.h"
#include "heapling/threads/waiters.h"

namespace heapling::core {

class Allocator {
 public:
  Allocator(const Settings& settings, Scheduler& scheduler, EventQueue& events,
            const Safepoint& safepoint, Waiters& waiters, CycleStatistics& statistics);

  // Throws OutOfMemory.
  Allocation allocate(MutatorState& thread, Header header);
  // Throws OutOfMemory for a request that no collection could make room for.
  [[noreturn]] void refuse(Bytes request);

  void attach(MutatorState& thread);
  void detach(MutatorState& thread);
  // In a pause. It also resizes every thread's next TLAB.
  void retire_tlabs(std::uint64_t cycle);

 private:
  Allocation try_allocate(MutatorState& thread, Words words);
  TlabSpace space_for(const MutatorState& thread) const;

  const Settings& settings_;
  Scheduler& scheduler_;
  EventQueue& events_;
  const Safepoint& safepoint_;
  Waiters& waiters_;
  CycleStatistics& statistics_;
  TlabSizing sizing_;
  std::atomic<unsigned> attached_{0};  // steers TLAB sizes only, so relaxed
};

}  // namespace heapling::core
