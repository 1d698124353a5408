// tlab.h: a thread-local allocation buffer.
//
//   start <= top <= end <= real_end, unless a pause request has zeroed `end`.
//
// An allocation compares with `end` and with nothing else. So the sampler, the pacer or a pause can
// send the thread to the slow path by lowering `end`.
//
// A thread's position is all that it has allocated: in retired TLABs, in this one, and outside.
#pragma once

#include <algorithm>
#include <atomic>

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
  Bytes position() const { return earlier_ + bytes_in(used().size()); }

  // Makes the allocation that would end at or beyond `limit` take the slow path.
  // Pairing "attention" (mutator_state.h): the caller then rereads its pause flag.
  void set_end(Bytes limit) {
    const Words room = words_in(limit - position() - 1_B);
    end_.store(top_ + std::min(room, tail().size()), std::memory_order_seq_cst);
  }
  // The one call that another thread may make. Pairing "attention".
  void interrupt() { end_.store(0, std::memory_order_seq_cst); }

  void refill(Range range) {
    start_ = top_ = range.begin;
    real_end_ = range.end;
    ++statistics.refills;
    statistics.received += bytes_in(range.size());
  }

  // Returns the size of the tail, which is wasted.
  Bytes retire() {
    const Bytes waste = bytes_in(tail().size());
    make_parsable();
    earlier_ = position();
    start_ = top_ = real_end_ = 0;
    interrupt();
    return waste;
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
  Bytes earlier_;

 public:
  TlabStatistics statistics;  // since the last cycle
};

}  // namespace heapling::core
