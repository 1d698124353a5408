// mark_sweep.cpp: marking, and a free list (McCarthy, 1960).
//
// A collection marks every reachable object. Then it sweeps: the memory between marked objects
// becomes gaps, and later allocation fills them. Nothing moves, so the heap can fragment. It may
// have plenty of free memory, and still no gap for a large object.
#include <algorithm>
#include <bit>
#include <vector>

#include "heapling/gc/textbook.h"

namespace heapling::textbook {

// Tricolour marking. An object is white until it is marked, grey while it waits in the worklist,
// and black once its slots have been scanned. No black object points to a white one. So when no
// grey is left, the white objects cannot be reached.
void mark_reachable(StopTheWorld& heap) {
  std::vector<Object> grey;
  const auto shade = [&](Slot slot) {
    if (heap.mark(slot.get())) grey.push_back(slot.get());
  };
  heap.for_each_root(shade);
  while (!grey.empty()) {
    const Object object = grey.back();
    grey.pop_back();
    heap.for_each_slot(object, shade);
  }
  heap.update_weak([&](Object object) { return heap.is_marked(object) ? object : Object{}; });
}

// Whatever lies between two live objects becomes one gap, so dead neighbours are joined.
void FreeList::sweep(const std::function<Object(Object)>& next_live) {
  gaps_ = {};
  space_.forget_gaps();
  Object dead = space_.first();
  for (Object live = next_live(dead); live != space_.top(); live = next_live(dead)) {
    add({dead, live});
    dead = live.next();
  }
  space_.set_top(dead);
}

// The gaps are sorted into size classes: 8 to 15 bytes, 16 to 31, 32 to 63, and so on.
void FreeList::add(Range gap) {
  if (!gap) return;
  space_.free(gap);
  gaps_[std::bit_width(gap.size().count)].push(gap);
}

// A class offers its largest gap first. Among equals it offers the lowest, which suits the cache.
bool FreeList::Worse::operator()(Range one, Range other) const {
  return one.size() != other.size() ? one.size() < other.size() : one.begin > other.begin;
}

// Takes from the smallest class that fits, which saves the large gaps for large objects.
Range FreeList::take(Bytes least, Bytes wanted) {
  for (std::size_t bits = std::bit_width(least.count); bits < gaps_.size(); ++bits) {
    if (gaps_[bits].empty() || gaps_[bits].top().size() < least) continue;
    const Range gap = gaps_[bits].top();
    gaps_[bits].pop();
    space_.reuse(gap);
    const Object split = gap.begin + std::min(wanted, gap.size());
    add({split, gap.end});
    return {gap.begin, split};
  }
  return space_.take(least, wanted);
}

namespace {

class MarkSweep final : public StopTheWorld {
 public:
  using StopTheWorld::StopTheWorld;

  Range allocate(Bytes least, Bytes wanted) override { return free_list_.take(least, wanted); }

  void collect() override {
    mark_reachable(*this);
    free_list_.sweep([&](Object from) { return next_marked(from, space_.top()); });
    clear_marks();
  }

 private:
  Space space_ = add_space("heap", heap_size());
  FreeList free_list_{space_};
};

}  // namespace

NamedCollector mark_sweep() {
  return collector<MarkSweep>("mark-sweep", "marks what is alive, and reuses the gaps between");
}

}  // namespace heapling::textbook
