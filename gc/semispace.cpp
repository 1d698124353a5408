// semispace.cpp: copying collection (Cheney, 1970).
//
// The program allocates in one half of the heap. A collection copies the reachable objects to the
// other half, and never looks at the rest. So its cost depends only on what is alive.
//
// The copies are also the queue of work:
//
//   first                scan                  top
//     | slots updated     | slots still stale   | free
#include <utility>

#include "heapling/gc/textbook.h"

namespace heapling::textbook {

// Points a slot at the copy of its object. The first slot to reach an object copies it, and leaves
// the new address behind for the others.
void forward(StopTheWorld& heap, Slot slot, const Space& from, Space& to) {
  const Object object = slot.get();
  if (!from.contains(object)) return;
  if (!object.forwardee()) object.forward_to(heap.copy(object, to));
  slot.set(object.forwardee());
}

// Copies what the roots reach, and what the objects from `scan` upwards reach.
void copy_reachable(StopTheWorld& heap, Space& from, Space& to, Object scan) {
  const auto update = [&](Slot slot) { forward(heap, slot, from, to); };
  heap.for_each_root(update);
  for (; scan != to.top(); scan = scan.next()) heap.for_each_slot(scan, update);

  // What has not been copied by now is dead.
  heap.update_weak([&](Object it) { return from.contains(it) ? it.forwardee() : it; });
  from.clear();
}

namespace {

class Semispace final : public StopTheWorld {
 public:
  using StopTheWorld::StopTheWorld;

  Range allocate(Bytes least, Bytes wanted) override { return to_.take(least, wanted); }

  void collect() override {
    std::swap(from_, to_);
    copy_reachable(*this, from_, to_, to_.first());
  }

 private:
  Space to_ = add_space("lower half", heap_size() / 2);
  Space from_ = add_space("upper half", heap_size() / 2);
};

}  // namespace

NamedCollector semispace() {
  return collector<Semispace>("semispace", "copies what is alive to the other half of the heap");
}

}  // namespace heapling::textbook
