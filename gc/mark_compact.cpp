// mark_compact.cpp: marking, and then sliding, in the three passes of the "Lisp 2" algorithm.
//
//   before   | A | dead | B | dead    | C |
//   after    | A | B | C | free           |
//
// The live objects slide down and keep their order. The free memory ends up in one piece, as it
// does with copying, but no half of the heap has to stand empty. The price is time.
#include "heapling/gc/textbook.h"
#include "heapling/heap/offset_table.h"

namespace heapling::textbook {

void compact(StopTheWorld& heap, Space& space) {
  mark_reachable(heap);

  // 1. Work out where each object will go. Nothing moves yet.
  const core::OffsetTable table{space.first().offset, core::words_in(space.top() - space.first())};
  const auto new_place = [&](Object object) { return Object{table.new_place(object)}; };
  Object free = space.first();
  for_each_marked(heap, space, [&](Object object) {
    table.add(object, free);
    free = free + object.size();
  });

  // 2. Point every reference at the place where its object will be.
  const auto update = [&](Slot slot) { slot.set(new_place(slot.get())); };
  heap.for_each_root(update);
  heap.update_weak(new_place);
  for_each_marked(heap, space, [&](Object object) { heap.for_each_slot(object, update); });

  // 3. Move the objects. None moves up, so in address order each overwrites only what is dead or
  //    has already moved.
  for_each_marked(heap, space, [&](Object object) { heap.slide(object, new_place(object)); });

  heap.clear_marks();
  space.set_top(free);
}

namespace {

class MarkCompact final : public StopTheWorld {
 public:
  using StopTheWorld::StopTheWorld;

  Range allocate(Bytes least, Bytes wanted) override { return space_.take(least, wanted); }
  void collect() override { compact(*this, space_); }

 private:
  Space space_ = add_space("heap", heap_size());
};

}  // namespace

NamedCollector mark_compact() {
  return collector<MarkCompact>("mark-compact", "marks what is alive, and slides it together");
}

}  // namespace heapling::textbook
