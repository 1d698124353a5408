// textbook.h: the textbook collectors, and the parts that later ones reuse. Yours may too.
#pragma once

#include <array>
#include <functional>
#include <queue>

#include "heapling/gc/stop_the_world.h"

namespace heapling::textbook {

NamedCollector none();
NamedCollector semispace();
NamedCollector mark_sweep();
NamedCollector mark_compact();
NamedCollector ref_count();
NamedCollector serial();

// semispace.cpp
void forward(StopTheWorld& heap, Slot slot, const Space& from, Space& to);
void copy_reachable(StopTheWorld& heap, Space& from, Space& to, Object scan);

// mark_sweep.cpp
void mark_reachable(StopTheWorld& heap);

// Visits the marked objects of a space, in address order.
void for_each_marked(const StopTheWorld& heap, const Space& space, auto visit) {
  for (Object object = heap.next_marked(space.first(), space.top()); object != space.top();) {
    const Object after = object.next();  // first, since sliding may overwrite the header
    visit(object);
    object = heap.next_marked(after, space.top());
  }
}

class FreeList {
 public:
  explicit FreeList(Space& space) : space_(space) {}

  Range take(Bytes least, Bytes wanted);
  // next_live(place) is the first live object at or above that place, or else the space's top.
  void sweep(const std::function<Object(Object)>& next_live);

 private:
  struct Worse {
    bool operator()(Range one, Range other) const;
  };
  using SizeClass = std::priority_queue<Range, std::vector<Range>, Worse>;

  void add(Range gap);

  Space& space_;
  std::array<SizeClass, 40> gaps_;  // by the number of bits in their size
};

// mark_compact.cpp
void compact(StopTheWorld& heap, Space& space);

}  // namespace heapling::textbook
