// ref_count.cpp: reference counting (Collins, 1960), made cheap in two ways.
//
// An object's count is the number of references to it. At 0 it is dead, and the objects that it
// points to each lose one. Updating counts at every write would be slow, so:
//
// - Counting is deferred (Deutsch and Bobrow, 1976). Writes to roots are not counted at all. A
//   collection counts the roots as they are, and the next one takes those counts away again.
// - Counting is coalesced (Levanoni and Petrank, 2001). If a slot held A, then B, then C, only A
//   and C matter. So the barrier logs just the first write to a slot, with the A that it overwrote.
//
// Objects in a cycle keep each other's counts above 0. They stay until memory runs short, and a
// backup trace finds them.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "heapling/gc/textbook.h"
#include "heapling/support/platform/mapping.h"

namespace heapling::textbook {
namespace {

class RefCount final : public StopTheWorld {
 public:
  using StopTheWorld::StopTheWorld;

  Range allocate(Bytes least, Bytes wanted) override {
    const Range range = free_list_.take(least, wanted);
    if (range) new_ranges_.push_back(range);
    allocated_ += range.size();
    return range;
  }

  // If little could be allocated since counting last ran, garbage cycles may be filling the heap.
  std::optional<CycleKind> partial_kind() const override {
    if (allocated_ < heap_size() / 8) return {};
    return CycleKind::kMajor;
  }

  // All increments come before any decrement, or a count could touch 0 while its object is alive.
  void collect_partly() override {
    std::vector<Object> decrements = count_roots();
    const auto add = [&](Slot slot) { increment(slot.get()); };

    // A constructor runs no barrier. So every slot of a new object counts as written, and what it
    // held before was never counted.
    std::ranges::sort(new_ranges_, {}, &Range::begin);
    for_each_new_object([&](Object object) { for_each_slot(object, add); });
    for_each_logged_slot([&](Slot slot, Object overwritten) {
      if (is_new(slot.place())) return;
      if (slot.get()) add(slot);
      if (overwritten) decrements.push_back(overwritten);
    });

    // Now the deaths: new objects that nothing points to, and whatever loses its last reference.
    std::vector<Object> dead;
    for_each_new_object([&](Object object) {
      if (count(object) == 0) dead.push_back(object);
    });
    for (const Object object : decrements) decrement(object, dead);
    while (!dead.empty()) {
      const Object object = dead.back();
      dead.pop_back();
      for_each_slot(object, [&](Slot slot) { decrement(slot.get(), dead); });
    }

    update_weak([&](Object object) { return count(object) != 0 ? object : Object{}; });
    free_uncounted();
  }

  // The backup trace. It counts afresh, from the reachable objects alone.
  void collect() override {
    mark_reachable(*this);
    std::fill(&count(space_.first()), &count(space_.top()), 0);
    count_roots();
    for_each_marked(*this, space_, [&](Object object) {
      for_each_slot(object, [&](Slot slot) { increment(slot.get()); });
    });
    clear_marks();
    free_uncounted();
  }

 private:
  // A count has one byte. One that reaches the limit sticks there, until the next backup trace.
  static constexpr std::uint8_t kStuck = 255;

  std::uint8_t& count(Object object) {
    return counts_.as<std::uint8_t>()[(object - space_.first()).count / 8];
  }

  void increment(Object object) {
    if (count(object) != kStuck) ++count(object);
  }

  void decrement(Object object, std::vector<Object>& dead) {
    if (count(object) != kStuck && --count(object) == 0) dead.push_back(object);
  }

  // Returns the objects that the last collection counted for the roots.
  std::vector<Object> count_roots() {
    std::vector<Object> now;
    for_each_root([&](Slot root) {
      increment(root.get());
      now.push_back(root.get());
    });
    return std::exchange(rooted_, std::move(now));
  }

  void for_each_new_object(auto visit) {
    for (const Range range : new_ranges_) {
      for (Object object = range.begin; object != range.end; object = object.next()) visit(object);
    }
  }

  bool is_new(Object place) const {
    const auto above = std::ranges::upper_bound(new_ranges_, place, {}, &Range::begin);
    return above != new_ranges_.begin() && place < std::prev(above)->end;
  }

  // Freeing dead objects one by one would leave gaps too small for TLABs. A sweep joins them.
  void free_uncounted() {
    free_list_.sweep([&](Object from) {
      const std::uint8_t* live =
          std::find_if(&count(from), &count(space_.top()), [](std::uint8_t n) { return n != 0; });
      return from + 8_B * (live - &count(from));
    });
    new_ranges_.clear();
    allocated_ = {};
  }

  Space space_ = add_space("heap", heap_size(), SpaceKind::kLogged);
  FreeList free_list_{space_};
  core::Mapping counts_{(heap_size().count / 8) + 1};  // a byte for each word, at first all 0
  std::vector<Object> rooted_;
  std::vector<Range> new_ranges_;  // allocated since the last collection
  Bytes allocated_;
};

}  // namespace

NamedCollector ref_count() {
  return collector<RefCount>("ref-count", "counts references, with a backup trace for cycles");
}

}  // namespace heapling::textbook
