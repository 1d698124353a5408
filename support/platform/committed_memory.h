// committed_memory.h: which parts of a mapping hold memory, and giving that back for good.
//
// The kernel fills in a huge page of which any part is present, even the parts that were given
// back. So a huge page that is given back only in part is told to stay in small pages, until all of
// it is in use again or all of it has gone.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "heapling/support/units.h"

namespace heapling::core {

// Any thread may call size(). The rest is for one thread at a time.
class CommittedMemory {
 public:
  // `memory` begins at a huge page, and is used in parts of size `part`, a power of two.
  CommittedMemory(std::span<std::byte> memory, Bytes part, bool pretouch);

  // For parts that are about to be used.
  void commit(std::span<std::byte> parts);
  bool holds(const std::byte* place) const { return committed_[index_of(place)]; }
  // Gives back every free page of the huge page that `place` is in. Returns how much that was.
  Bytes discard_around(const std::byte* place, const std::function<bool(std::byte*)>& is_free);
  // It only steers and reports, so relaxed.
  Bytes size() const { return Bytes{part_} * count_.load(std::memory_order_relaxed); }

 private:
  std::size_t index_of(const std::byte* place) const { return (place - memory_.data()) / part_; }
  std::span<std::byte> page_of(const std::byte* place, std::size_t page_size) const;
  std::size_t committed_in(std::span<std::byte> parts) const;
  void set_split(std::span<std::byte> huge_page, bool split);

  std::span<std::byte> memory_;
  std::size_t part_;
  bool huge_pages_;
  std::vector<bool> committed_;  // by part
  std::vector<bool> split_;      // by the first part of each huge page
  std::atomic<std::size_t> count_{0};
};

}  // namespace heapling::core
