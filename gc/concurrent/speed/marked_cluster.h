// marked_cluster.h: the ways in which the marker saves up its work on the bitmap.
//
// Without them it would wait for the bitmap, and pay an atomic instruction, for each object. Two
// threads may scan one object meanwhile, which costs time and does no harm.
#pragma once

#include <array>
#include <bit>

#include "heapling/gc/concurrent/speed/prefetch.h"

namespace heapling::core {

// Marks a cluster (cluster.h) in private, and then sets its bits all together.
class MarkedCluster {
 public:
  // The caller's, so that the compiler can keep the rest in registers.
  struct Arrays {
    std::array<std::uint64_t, (Cluster::kWords / MarkBitmap::kBlockWords) + 1> marks{};
    std::array<Offset, 256> grey;
  };

  MarkedCluster(Object first, MarkBitmap& bitmap, Arrays& arrays)
      : page_(first.offset - (first.offset % Cluster::kWords)),
        bitmap_(bitmap),
        shared_(bitmap.block_of(page_)),
        own_(arrays) {}

  [[gnu::always_inline]] void mark(Range words) {
    if (words.size() >= kBlock) [[unlikely]] {
      return bitmap_.mark_words(words);
    }
    const Words block = words.begin % Cluster::kWords / kBlock;
    const std::uint64_t bits = (std::uint64_t{1} << words.size()) - 1;
    own_.marks[block] |= bits << words.begin % kBlock;
    own_.marks[block + 1] |= bits >> 1U >> ~words.begin % kBlock;
  }

  // Takes care of an object in the same page. Any other is left to the caller.
  [[gnu::always_inline]] bool adopt(Object object) {
    if (!Cluster::same_page({page_}, object) || depth_ == own_.grey.size()) return false;
    own_.grey[depth_++] = object.offset;
    return true;
  }

  // The next member that is not marked, or null.
  [[gnu::always_inline]] Object next() {
    while (depth_ != 0) {
      const Object object{own_.grey[--depth_]};
      const Words block = object.offset % Cluster::kWords / kBlock;
      const std::uint64_t marks =
          own_.marks[block] | std::atomic_ref{shared_[block]}.load(kRelaxed);
      if ((marks >> object.offset % kBlock & 1U) != 0) continue;
      __builtin_prefetch(address_of(object.offset + (4 * kLineWords)));
      return object;
    }
    return {};
  }

  [[gnu::always_inline]] void publish() {
    unsigned blocks = 0;
    for (unsigned i = 0; i < own_.marks.size(); ++i) blocks |= (own_.marks[i] != 0 ? 1U : 0U) << i;
    for (; blocks != 0; blocks &= blocks - 1) {
      const int i = std::countr_zero(blocks);
      std::atomic_ref{shared_[i]}.fetch_or(own_.marks[i], kRelaxed);
    }
  }

 private:
  static constexpr Words kBlock = MarkBitmap::kBlockWords;

  Offset page_;
  MarkBitmap& bitmap_;
  std::uint64_t* shared_;
  Arrays& own_;
  std::size_t depth_ = 0;
};

// Marks objects that lie end to end as one range.
class MarkedRun {
 public:
  explicit MarkedRun(MarkBitmap& bitmap) : bitmap_(bitmap) {}

  [[gnu::always_inline]] void mark(Range words) {
    if (words.begin != run_.end) {
      publish();
      run_.begin = words.begin;
    }
    run_.end = words.end;
  }
  [[gnu::always_inline]] void publish() { bitmap_.mark_words(std::exchange(run_, {})); }

 private:
  MarkBitmap& bitmap_;
  Range run_;
};

// References that leave their cluster wait here while their bits are fetched. Then each is marked
// before it is pushed, or in a well-connected graph the stack would grow with the edges.
class FarTargets {
 public:
  FarTargets(MarkBitmap& bitmap, Packet& stack) : bitmap_(bitmap), stack_(stack) {}

  [[gnu::always_inline]] void add(Object target) {
    if ((target.state() & state::kSnapshot) == 0) return;
    bitmap_.prefetch(target);
    if (added_ - pushed_ == waiting_.size()) push_one();
    waiting_[added_++ % waiting_.size()] = target;
  }
  void push_all() {
    while (pushed_ != added_) push_one();
  }

 private:
  [[gnu::always_inline]] void push_one() {
    const Object object = waiting_[pushed_++ % waiting_.size()];
    if (bitmap_.mark(object)) stack_.push_back(Work::grey(object));
  }

  MarkBitmap& bitmap_;
  Packet& stack_;
  std::array<Object, 16> waiting_;
  std::size_t added_ = 0;
  std::size_t pushed_ = 0;
};

// Shortens a mutator's log. It has no branch, so that the cache misses in the bitmap overlap.
inline void drop_marked(Packet& log, const MarkBitmap& bitmap) {
  auto end = log.begin();
  for (const Work work : log) {
    *end = work;
    end += bitmap.is_marked(work.object()) ? 0 : 1;
  }
  log.erase(end, log.end());
}

}  // namespace heapling::core
