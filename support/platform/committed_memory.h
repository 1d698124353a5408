// committed_memory.h: which parts of a mapping hold memory, and giving that back for good.
//
// The kernel fills in a huge page of which any part is present, even the parts that were given
// back. So a huge page that is given back only in part is told to stay in small pages, until all of
// it is in use again or all of it has gone.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <set>
#include <span>
#include <vector>

#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

// Any thread may call the const functions. The rest need their caller's lock. Those that are given
// it let go of it before they call the kernel, and are for one thread only.
class CommittedMemory {
 public:
  // `memory` begins at a huge page, and is used in parts of size `part`, a power of two.
  CommittedMemory(std::span<std::byte> memory, Bytes part, bool pretouch, Scheduler& scheduler);

  // For parts that are about to be used. It waits only if the kernel is taking those very parts.
  void commit(std::span<std::byte> parts);
  void await_discard() { const std::scoped_lock wait{discarding_}; }
  // Gives back every free page of the huge page that `place` is in. Returns how much that was.
  Bytes discard_around(const std::byte* place, const std::function<bool(std::byte*)>& is_free,
                       std::unique_lock<Lock>& guard);
  // Allows huge pages again where all of one is back in use.
  bool may_rejoin() const { return may_rejoin_.load(std::memory_order_relaxed); }
  void rejoin(std::unique_lock<Lock>& guard);

  // Without the lock it is a hint, so relaxed.
  bool holds(const std::byte* place) const {
    return committed_[index_of(place)].load(std::memory_order_relaxed);
  }
  bool holds_all(std::span<std::byte> parts) const {
    return committed_in(parts) * part_ == parts.size();
  }
  // It only steers and reports, so relaxed.
  Bytes size() const { return Bytes{part_} * count_.load(std::memory_order_relaxed); }

 private:
  std::size_t index_of(const std::byte* place) const { return (place - memory_.data()) / part_; }
  std::span<std::byte> page_of(const std::byte* place, std::size_t page_size) const;
  std::size_t committed_in(std::span<std::byte> parts) const;

  std::span<std::byte> memory_;
  std::size_t part_;
  bool huge_pages_;
  std::vector<std::atomic<bool>> committed_;  // by part
  std::set<std::byte*> split_;                // huge pages, by their start
  std::atomic<bool> may_rejoin_{false};       // a hint, so relaxed
  Scheduler& scheduler_;
  Lock discarding_{scheduler_};  // held while the kernel takes parts of `last_discarded_`
  std::byte* last_discarded_ = nullptr;
  std::atomic<std::size_t> count_{0};
};

}  // namespace heapling::core
