// evacuator.h: concurrent copying in one pass (Baker, 1978).
//
// Invariant "to-space": from the flip on, a mutator never holds a reference into the collection
// set, except to an object that is self-forwarded. The flip forwards its roots, and the load
// barrier forwards whatever it reads. So it cannot write a stale reference anywhere, and what it
// allocates needs no scanning.
// Invariant "one version": one compare-and-swap on the header decides where an object lives.
//
// The work is slots. Forwarding one copies its target, with the target's neighbours
// (speed/drafts.h), and pushes the slots that lead further. An object with more than four of those
// waits on the stack as one item, so the stack grows with the objects and not with their edges.
//
// Checked by the verifier when evacuation ends.
#pragma once

#include <array>
#include <atomic>
#include <deque>

#include "heapling/gc/concurrent/holes.h"
#include "heapling/gc/concurrent/remembered_set.h"
#include "heapling/gc/concurrent/shared_bump_allocator.h"
#include "heapling/gc/concurrent/work.h"
#include "heapling/heap/mark_bitmap.h"
#include "heapling/threads/observer.h"

namespace heapling::core {

// What an evacuation found, by the age of the regions that it emptied.
struct Survival {
  std::array<Bytes, kAges> collected{};
  std::array<Bytes, kAges> survived{};
  Bytes copied{};
  Bytes promoted{};
};

struct EvacuatorParts {
  Regions& regions;
  const Marker& marker;
  Holes& holes;
  RememberedSet& remembered;
  Scheduler& scheduler;
  Observer* observer;
};

class Evacuator : EvacuatorParts {
 public:
  explicit Evacuator(const EvacuatorParts& parts);
  ~Evacuator();

  // In a pause: the collection set is every young region, and these old ones.
  void flip(const BoundsList& old_regions, unsigned tenuring_threshold);
  // In that pause, for a major cycle: makes every other old region a source, to be walked.
  void walk_old_regions();
  // Once, during the evacuation.
  void measure_collection_set();

  // The to-space version of an object in the collection set. It never waits and never fails.
  // It may copy neighbours too, up to `most` objects in all.
  Object forward(Object object, Tracer& tracer, std::size_t most = 1) {
    std::ptrdiff_t budget = 0;
    return forward(object, tracer, most, budget);
  }
  // Once tracing has ended: where any object is now, or null if it has died.
  static Object survivor(Object object) {
    const bool moving = (object.state() & state::kCollectionSet) != 0;
    return moving ? object.forwardee(object.header()) : object;
  }
  // Does one batch from the tracer's stack.
  void trace(Tracer& tracer);

  // In a pause, once tracing has ended.
  void retire_buffers(Tracer& tracer);
  // In a pause, once weak handles are forwarded: frees the collection set, but for failed().
  Survival finish();
  // The regions in which some object found no room. Each needs repair before the next flip.
  const RegionList& failed() const { return failed_; }
  void repair_failed(std::size_t nth) const { repair(*failed_[nth]); }
  // In a pause: later promotions go to a fresh region.
  void retire_old_regions() {
    for (const Age age : {kOldAge, kSpineAge}) to_space_[age].retire();
  }
  // Before a major flip, whose walk rebuilds the remembered set.
  void make_all_young() {
    retire_old_regions();
    regions.make_all_young();
  }

  // Counts flips, and so changes only in a pause.
  std::uint64_t epoch() const { return epoch_; }

 private:
  template <class Bits>
  void update(Slot<Bits> slot, Tracer& tracer, std::ptrdiff_t& budget);
  Object forward(Object object, Tracer& tracer, std::size_t most, std::ptrdiff_t& budget) {
    const Header header = object.header();
    return header.reached() ? object.forwardee(header) : copy(object, header, most, tracer, budget);
  }
  Object copy(Object first, Header header, std::size_t most, Tracer& tracer,
              std::ptrdiff_t& budget);
  Object allocate_slowly(Tracer& tracer, Age age, Words words, Words wanted);
  Object self_forward(Object object, Header header, Tracer& tracer);
  static void repair(const Region& region);
  void walk(Object from, Tracer& tracer);
  void retire(Tracer& tracer, Age age);
  void count_copied(Age age, Words to, Words size);
  // Old objects keep their age, and so a spine stays together.
  Age next_age(Age age) const { return age + 1U >= threshold_ ? std::max(age, kOldAge) : age + 1; }

  std::deque<SharedBumpAllocator> to_space_;  // by the age that copies are given
  BoundsList collection_set_;
  std::array<Bytes, kAges> collected_{};
  Lock lock_{scheduler};  // for failed_, which has the humongous survivors too until finish()
  RegionList failed_;
  bool under_way_ = false;
  unsigned threshold_ = 1;
  std::uint64_t epoch_ = 0;
  // Counts that are read after the pause that ends tracing, so relaxed.
  std::array<std::atomic<Words>, kAges> copied_{};
  std::atomic<Words> promoted_{0};
};

}  // namespace heapling::core
