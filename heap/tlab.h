// tlab.h: a thread-local allocation buffer.
//
//   start <= top <= end <= real_end, unless a pause request has zeroed `end`.
//
// An allocation compares with `end` and with nothing else. So the sampler, the pacer or a pause can
// send the thread to the slow path by lowering `end`.
//
// Where the collector reuses holes, a TLAB is so many words' worth of them. It lies in one hole at
// a time, and moving on to the next is not a refill.
//
// A thread's position is all that it has allocated: in retired TLABs, in this one, and outside.
#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "heapling/heap/object.h"
#include "heapling/heap/range.h"
#include "heapling/support/events/statistics.h"

namespace heapling::core {

class Tlab {
 public:
  // The fast path. The caller must write a header before its next safepoint.
  [[gnu::always_inline]] bool try_allocate(Words words, Object& object) {
    const Words top = top_;
    // Relaxed: a request that this load misses is seen by the next.
    if (top + words > end_.load(std::memory_order_relaxed)) [[unlikely]]
      return false;
    top_ = top + words;
    if (top != static_cast<Offset>(top)) __builtin_unreachable();
    object = {static_cast<Offset>(top)};
    return true;
  }

  // Fresh memory is seldom in cache: asks for where a later object of this size would go.
  [[gnu::always_inline]] static void prefetch_after(Object object, Words words) {
    __builtin_prefetch(object.address() + bytes_in(64 + (24 * words)).count, 1);
  }

  // Ignores `end`.
  Object allocate_from_tail(Words words) {
    top_ += words;
    return {static_cast<Offset>(top_ - words)};
  }

  Range used() const { return {.begin = start_, .end = top_}; }
  Range tail() const { return {.begin = top_, .end = real_end_}; }
  Words room() const { return tail().size() + unplaced_; }
  Bytes position() const { return earlier_ + bytes_in(used().size()); }

  // Makes the allocation that would end at or beyond `limit` take the slow path.
  // Pairing "attention" (mutator_state.h): the caller then rereads its pause flag.
  void set_end(Bytes limit) {
    const Words end = top_ + std::min(words_in(limit - position() - 1_B), tail().size());
    // This store waits for all earlier ones, so it is worth avoiding.
    if (end != end_.load(std::memory_order_relaxed)) end_.store(end, std::memory_order_seq_cst);
  }
  // The one call that another thread may make. Pairing "attention".
  void interrupt() { end_.store(0, std::memory_order_seq_cst); }

  // A new TLAB of `size` words, which begins with `range`.
  void refill(Range range, Words size) {
    unplaced_ = size;
    move_to(range);
    ++statistics.refills;
    statistics.received += bytes_in(size);
  }
  // Gives up the rest of this hole, but not its room.
  Range leave_tail() {
    unplaced_ = room();
    return {top_, std::exchange(real_end_, top_)};
  }
  // Goes on in `range`, which is no larger than room().
  void move_to(Range range) {
    make_parsable();
    unplaced_ = room() - range.size();
    earlier_ = position();
    start_ = top_ = range.begin;
    real_end_ = range.end;
  }

  // Returns the room that was left, which is wasted.
  Bytes retire() {
    move_to({});
    interrupt();
    return bytes_in(std::exchange(unplaced_, 0));
  }

  void make_parsable() const { fill(top_, real_end_); }

  void count_outside(Words words) {
    earlier_ += bytes_in(words);
    ++statistics.outside;
    statistics.outside_bytes += bytes_in(words);
  }

 private:
  Words top_ = 0;
  std::atomic<Words> end_{0};
  Words start_ = 0;
  Words real_end_ = 0;
  Words unplaced_ = 0;  // the part that is to lie in later holes
  Bytes earlier_;

 public:
  TlabStatistics statistics;  // since the last cycle
};

}  // namespace heapling::core
