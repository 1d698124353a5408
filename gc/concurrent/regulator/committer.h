// committer.h: asks the kernel for memory just before it is needed, and gives idle memory back.
//
// The first touch of a huge page can take milliseconds. No pause should wait for that: neither for
// its own copies, nor for a mutator that is stuck in a fault on its way to the safepoint. So the
// next few free regions are kept resident, and a mutator counts as blocked while it sees to that.
//
// No lock that a pause needs is held while the kernel works.
#pragma once

#include <algorithm>
#include <atomic>

#include "heapling/gc/concurrent/marker.h"

namespace heapling::core {

class Committer {
 public:
  Committer(Scheduler& scheduler, Regions& regions) : scheduler_(scheduler), regions_(regions) {}

  // Free memory that is about to be taken, and is not resident: some of the next few regions, or
  // those that an object of this size would get. Usually there is none.
  std::span<std::byte> missing();
  std::span<std::byte> missing_for(Words object);
  void commit(std::span<std::byte> memory);

  // For one thread only. Gives back regions that have been free since before `time`, the highest
  // first, until that is `most` or more. Returns how much it was. The next few to be
  // taken stay, unless the heap is `at_rest`.
  Bytes uncommit(Seconds time, Bytes most, bool at_rest = false);
  void restore_huge_pages();
  // While no marking can begin: gives back the marks of memory that has been given back itself.
  void uncommit_marks(const Marker& marker);

 private:
  // One for the next TLABs, and the rest for the copies of a flip, by their ages. A small heap
  // keeps fewer, since one more huge page would add much to its size.
  std::size_t regions_ahead() const {
    const Bytes ahead = std::min(1_MiB, regions_.committed_.size() / 16);
    return std::clamp<std::size_t>(ahead.count / regions_.size_of(1).count, 2, 4);
  }
  std::size_t end_of_next(std::size_t count) const;
  bool holds(std::size_t index) const;

  Scheduler& scheduler_;
  Regions& regions_;
  // Regions::free() and taken() when nothing was last missing. They only steer, so relaxed.
  std::atomic<Bytes> free_when_seen_{};
  std::atomic<Bytes> taken_when_seen_{};
};

}  // namespace heapling::core
