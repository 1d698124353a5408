// evacuator.h: concurrent copying in one pass (Baker, 1978).
//
// Invariant "to-space": from the flip on, a mutator never holds a reference into the collection
// set, except to an object that has been kept in place. The flip forwards its roots, and the load
// barrier forwards whatever it reads. So it cannot write a stale reference anywhere, and what it
// allocates needs no scanning.
// Invariant "one version": one compare-and-swap on the header decides where an object lives.
//
// The work is slots. Forwarding one copies its target, with the target's neighbours (drafts.h), and
// pushes the slots that lead further.
//
// Checked by the verifier when evacuation ends.
#pragma once

#include <array>
#include <atomic>
#include <deque>

#include "heapling/gc/history.h"
#include "heapling/gc/remembered_set.h"
#include "heapling/gc/work.h"
#include "heapling/heap/area.h"
#include "heapling/heap/mark_bitmap.h"

namespace heapling::core {

// What an evacuation found, by the age of the regions that it emptied.
struct Survival {
  std::array<Bytes, kAges> collected{};
  std::array<Bytes, kAges> survived{};
  Bytes copied{};
  Bytes promoted{};
};

class Evacuator {
 public:
  Evacuator(const Settings& settings, Regions& regions, MarkBitmap& bitmap,
            RememberedSet& remembered, Scheduler& scheduler, History* history);
  Evacuator(const Evacuator&) = delete;
  Evacuator& operator=(const Evacuator&) = delete;
  ~Evacuator();

  // In a pause: the collection set is every young region, and these old ones.
  void flip(const RegionList& old_regions, unsigned tenuring_threshold);
  // In that pause, for a major cycle: makes every other old region a source.
  void walk_old_regions();
  const RegionList& sources() const { return sources_; }

  // The to-space version of an object in the collection set. It never waits and never fails.
  // It may copy neighbours too, up to `most` objects in all.
  Object forward(Object object, Tracer& tracer, std::size_t most = 1);
  // Once tracing has ended: where any object is now, or null if it has died.
  static Object survivor(Object object) {
    const bool moving = (object.state() & state::kCollectionSet) != 0;
    return moving ? object.forwardee(object.header()) : object;
  }
  // Does one batch from the tracer's stack.
  void trace(Tracer& tracer);
  static void prefetch(const Packet& packet);

  // In a pause, once tracing has ended.
  void retire_buffers(Tracer& tracer);
  // In a pause, once weak handles are forwarded: frees the collection set, but for failed().
  Survival finish();
  // The regions in which some object found no room. Each needs repair() before the next flip.
  const RegionList& failed() const { return failed_; }
  static void repair(const Region& region);
  // In a pause: later promotions go to a fresh region.
  void retire_old_areas() {
    for (const Age age : {kOldAge, kSpineAge}) areas_[age].retire(age);
  }

  // Counts flips, and so changes only in a pause.
  std::uint64_t epoch() const { return epoch_; }

 private:
  template <class Bits>
  void update(Slot<Bits> slot, Tracer& tracer, std::ptrdiff_t& budget);
  Object copy(Object first, Header header, std::size_t most, Tracer& tracer,
              std::ptrdiff_t& budget);
  bool refused_on_purpose();
  Object allocate_slowly(Stretch& buffer, Age age, Words words);
  Object keep(Object object, Header header, Tracer& tracer);
  void walk(Object from, Tracer& tracer);
  void retire(Stretch& buffer, Age age);
  // Old objects keep their age, and so a spine stays together.
  Age next_age(Age age) const { return age + 1U >= threshold_ ? std::max(age, kOldAge) : age + 1; }

  Faults faults_;
  Regions& regions_;
  MarkBitmap& bitmap_;
  RememberedSet& remembered_;
  Scheduler& scheduler_;
  History* history_;
  std::deque<Area> areas_;  // by the age that copies are given
  RegionList collection_set_;
  RegionList sources_;
  RegionList failed_;
  bool under_way_ = false;
  unsigned threshold_ = 1;
  std::uint64_t epoch_ = 0;
  // Counts that are read after the pause that ends tracing, so relaxed.
  std::array<std::atomic<Words>, kAges> copied_{};
  std::atomic<std::uint64_t> requests_{0};
};

}  // namespace heapling::core
