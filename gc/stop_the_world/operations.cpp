// operations.cpp: what gc/stop_the_world.h offers to a collector.
//
// Each operation counts its work and tells the observer. So a collector appears in the log, the
// report and a biography, and is verified, with no code of its own for any of them.
#include <fmt/format.h>

#include <cstring>

#include "heapling/gc/stop_the_world.h"
#include "heapling/gc/stop_the_world/stopped_heap.h"
#include "heapling/support/errors.h"

namespace heapling {
namespace {

Object place_at(core::Words offset) { return {{static_cast<core::Offset>(offset)}}; }
core::Range words_of(Range range) { return {range.begin.offset, range.end.offset}; }

[[noreturn]] void misused(const char* operation, const core::SpaceRecord& space, const char* how) {
  throw BrokenHeap{"spaces", fmt::format("The collector has called {} on the space '{}', {}.\n",
                                         operation, space.name, how)};
}

core::Range within_used(const char* operation, const core::SpaceRecord& space, Range range) {
  const core::Range words = words_of(range);
  if (words.begin < space.bounds.begin || words.begin > words.end || words.end > space.top) {
    misused(operation, space, "with a range that is not between its first() and its top()");
  }
  return words;
}

}  // namespace

void Object::forward_to(Object copy) const { initialize(header().forwarding_to(copy.offset)); }

Object Space::first() const { return place_at(record_->bounds.begin); }
Object Space::top() const { return place_at(record_->top); }
Object Space::end() const { return place_at(record_->bounds.end); }

Range Space::take(Bytes least, Bytes wanted) {
  if (room() < least) return {};
  const Object begin = top();
  record_->top += core::words_in(std::min(wanted, room()));
  return {begin, top()};
}

void Space::set_top(Object top) {
  if (top < first() || top > end()) misused("set_top()", *record_, "with a place outside it");
  if (heap_->observer != nullptr && top.offset < record_->top) {
    heap_->observer->freed({top.offset, record_->top});
  }
  if (top == first()) forget_gaps();
  record_->top = top.offset;
}

void Space::free(Range range) {
  const core::Range gap = within_used("free()", *record_, range);
  if (heap_->observer != nullptr && gap) heap_->observer->freed(gap);
  core::fill(gap.begin, gap.end);
  heap_->spaces.count_gap(*record_, gap, +1);
}

void Space::reuse(Range gap) {
  heap_->spaces.count_gap(*record_, within_used("reuse()", *record_, gap), -1);
}

void Space::forget_gaps() { heap_->spaces.forget_gaps(*record_); }
void Space::set_bounds(Range bounds) { heap_->spaces.set_bounds(*record_, words_of(bounds)); }

StopTheWorld::StopTheWorld(core::StoppedHeap& heap)
    : heap_(heap), observed_(heap.observer != nullptr) {}

Space StopTheWorld::add_space(std::string name, Bytes size, SpaceKind kind) {
  return {heap_, heap_.spaces.add(std::move(name), size, kind)};
}

const Settings& StopTheWorld::settings() const { return heap_.settings; }

void StopTheWorld::for_each_root(const std::function<void(Slot)>& visit) {
  heap_.roots.for_each_strong([&](auto slot) {
    if (slot.target()) visit(Slot{slot});
  });
}

void StopTheWorld::for_each_logged_slot(const std::function<void(Slot, Object)>& visit) {
  heap_.stores.for_each(
      [&](const core::StoreLog::Entry& entry) { visit({entry.slot}, {entry.overwritten}); });
}

void StopTheWorld::update_weak(const std::function<Object(Object)>& survivor) {
  heap_.roots.weaks.for_each([&](std::uint32_t& handle) {
    if (handle != 0) handle = survivor(place_at(handle)).offset;
  });
}

bool StopTheWorld::mark(Object object) {
  if (observed_) report_visit(object);
  if (!heap_.marks.mark(object)) return false;
  const core::Words words = object.header().words();
  heap_.marked += words;
  heap_.marked_young += heap_.young.contains(object.offset) ? words : 0;
  if (observed_) heap_.observer->marked(object);
  return true;
}

bool StopTheWorld::is_marked(Object object) const {
  return object && heap_.marks.is_marked(object);
}

Object StopTheWorld::next_marked(Object from, Object end) const {
  return place_at(heap_.marks.next_marked(from.offset, end.offset));
}

void StopTheWorld::clear_marks() { heap_.marks.clear(); }

Object StopTheWorld::copy(Object object, Space& to) {
  if (observed_) report_visit(object);
  const core::Words words = object.header().words();
  const Object place = to.take(core::bytes_in(words), core::bytes_in(words)).begin;
  if (!place) misused("copy()", *to.record_, "which has no room for the object");
  std::memcpy(place.address(), object.address(), core::bytes_in(words).count);
  heap_.copied += words;
  if (observed_) {
    heap_.observer->copying(words);
    heap_.observer->copied(object, place);
  }
  return place;
}

void StopTheWorld::slide(Object object, Object place) {
  if (observed_) report_visit(object);
  if (place == object) return;
  const core::Words words = object.header().words();
  if (place > object || place.offset < heap_.spaces.memory().begin()) {
    throw BrokenHeap{"spaces",
                     "The collector has called slide() with a place that is above the object, or "
                     "outside the heap.\n"};
  }
  std::memmove(place.address(), object.address(), core::bytes_in(words).count);
  heap_.copied += words;
  if (observed_) {
    heap_.observer->copying(words);
    heap_.observer->slid(object, place);
  }
}

void StopTheWorld::report_visit(Object object) { heap_.observer->visiting(object); }

}  // namespace heapling
