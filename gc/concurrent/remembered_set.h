// remembered_set.h: the old slots that may point to young objects.
//
// Invariant "remembered": at a young flip, every old slot that holds a young reference is in this
// set or in a thread's buffer, unless the set has overflowed.
//
// Without it, with O old and Y young:
//   mutator:   O.next = Y, and drops its other references to Y
//   young GC:  traces from the roots, never looks at O      => Y is freed while live
//
// Stores that allocate nothing can add entries without end. At half its limit the set asks for a
// young cycle. At the limit it gives up, and the young generation is promoted wholesale, which
// needs no set.
//
// Checked by the verifier at each young flip.
#pragma once

#include <utility>
#include <vector>

#include "heapling/gc/concurrent/work.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

class RememberedSet {
 public:
  explicit RememberedSet(Scheduler& scheduler) : lock_(scheduler) {}

  // Returns whether a young cycle is now wanted.
  bool remember(Work slot, Tracer& tracer) {
    tracer.remembered.reserve(kPacketSize);
    tracer.remembered.push_back(slot);
    return tracer.remembered.size() >= kPacketSize && flush(tracer);
  }

  bool flush(Tracer& tracer) {
    const std::scoped_lock guard{lock_};
    size_ += tracer.remembered.size();
    overflowed_ = overflowed_ || size_ > limit_;
    Packet slots = std::exchange(tracer.remembered, {});
    if (!overflowed_ && !slots.empty()) packets_.push_back(std::move(slots));
    return size_ > limit_ / 2;
  }

  // The rest is for pauses, once every thread's buffer is flushed.
  bool overflowed() const { return overflowed_; }
  // Its entries may take a 64th of the heap's capacity, and at least 2 MiB.
  void fit(Bytes capacity) { limit_ = std::max(capacity / 64, 2_MiB).count / sizeof(Work); }
  const PacketList& packets() const { return packets_; }
  PacketList take() {
    size_ = 0;
    overflowed_ = false;
    return std::exchange(packets_, {});
  }
  // Freeing a large set takes a while, so a task of the cycle's reset does that.
  void drop() { dropped_.splice(dropped_.end(), take()); }
  bool has_dropped() const { return !dropped_.empty(); }
  void free_dropped() { dropped_.clear(); }

 private:
  Lock lock_;
  std::size_t limit_ = 0;
  std::size_t size_ = 0;
  bool overflowed_ = false;
  PacketList packets_;
  PacketList dropped_;
};

}  // namespace heapling::core
