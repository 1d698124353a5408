// marked_cluster.h: marks a cluster (cluster.h) in private, and then sets its bits all together.
//
// Without this the marker would pay one atomic instruction, and one trip through its stack, for
// each object. Two threads may scan one object, but each word is counted only by the thread that
// sets its bit.
#pragma once

#include <array>
#include <utility>

#include "heapling/gc/concurrent/speed/prefetch.h"

namespace heapling::core {

class MarkedCluster {
 public:
  using Grey = std::array<Offset, Cluster::kWords>;

  // `first` is marked already.
  MarkedCluster(Object first, MarkBitmap& bitmap, Cluster& members, Grey& grey)
      : first_(first), bitmap_(bitmap), members_(members), grey_(grey) {}

  // Takes care of an object in the same page. Any other is left to the caller.
  [[gnu::always_inline]] bool adopt(Object object) {
    if (!members_.could_hold(object)) return false;
    if (!bitmap_.is_marked(object) && members_.add(object)) grey_[depth_++] = object.offset;
    return true;
  }

  // The next member to scan, or null.
  [[gnu::always_inline]] Object next() {
    if (depth_ == 0) return {};
    const Object object{grey_[--depth_]};
    prefetch_ahead(object, count_++);
    return object;
  }
  std::size_t count() const { return count_; }

  // Takes the words of a member that follow its first. Those beyond the page are marked at once.
  [[gnu::always_inline]] void cover(Range rest) {
    words_ += rest.size();
    MarkBitmap::for_each_block(rest, [&](Offset at, std::uint64_t bits) {
      if (members_.could_hold({at})) [[likely]] {
        members_.add(at, bits);
      } else {
        words_ -= bitmap_.mark(at, bits);
      }
    });
  }

  // Returns how many words it was the one to mark.
  [[gnu::always_inline]] Words publish() {
    members_.remove(first_);
    members_.for_each_block(
        [&](Offset block, std::uint64_t bits) { words_ -= bitmap_.mark(block, bits); });
    return words_ + count_ - 1;
  }

 private:
  Object first_;
  MarkBitmap& bitmap_;
  // The two arrays are the caller's, so that the compiler can keep the rest in registers.
  Cluster& members_;
  Grey& grey_;
  std::size_t depth_ = 0;
  std::size_t count_ = 1;
  Words words_ = 0;
};

// Adds up a run of objects in one region, so that the shared counter is touched once for them all.
class LiveTally {
 public:
  explicit LiveTally(std::atomic<Words>& total) : total_(total) {}
  LiveTally(const LiveTally&) = delete;
  LiveTally& operator=(const LiveTally&) = delete;
  ~LiveTally() {
    flush();
    total_.fetch_add(sum_, std::memory_order_relaxed);
  }

  void add(Region& region, Words words) {
    if (&region != region_) flush();
    region_ = &region;
    words_ += words;
  }

 private:
  void flush() {
    if (region_ != nullptr) region_->live.fetch_add(words_, std::memory_order_relaxed);
    sum_ += std::exchange(words_, 0);
  }

  std::atomic<Words>& total_;
  Words sum_ = 0;
  Region* region_ = nullptr;
  Words words_ = 0;
};

}  // namespace heapling::core
