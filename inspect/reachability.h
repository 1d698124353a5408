// reachability.h: the one walk from the roots, for all that describes a heap and does not collect
// it.
//
// It runs in a pause, in any phase of any cycle, and writes nothing that a collector reads. It goes
// breadth first, so the first reference to an object is the last step of a shortest path to it.
#pragma once

#include <deque>

#include "heapling/heap/mark_bitmap.h"
#include "heapling/threads/mutator_state.h"

namespace heapling::core {

struct Reference {
  AnySlot slot;
  Object holder{};                   // null for a root
  const RootStack* stack = nullptr;  // for a local root
};

// Outside a pause, as under a debugger, a running thread has not saved the head of its list.
void for_each_local_root(Roots& roots, auto visit) {
  roots.stacks.for_each([&](const RootStack& stack) {
    if (stack.owner == nullptr) return;
    stack.for_each(stack.owner->stack == &stack ? stack.owner->roots : stack.head,
                   [&](auto slot) { visit(Reference{slot, {}, &stack}); });
  });
}

// `follow(reference)` is shown each reference that is not null, before anything is read through
// it. It returns the object to go on to, or null to go no further.
class Reachability {
 public:
  explicit Reachability(const Reservation& memory) : reached_(memory) {}

  void walk_from_roots(Roots& roots, auto follow) {
    reach_handles(roots.globals, follow);
    for_each_local_root(roots, [&](const Reference& root) { reach(root, follow); });
    walk(follow);
  }
  void walk_from_weak_handles(Roots& roots, auto follow) {
    reach_handles(roots.weaks, follow);
    walk(follow);
  }
  // From within `follow`: scan no more objects.
  void stop() { stopped_ = true; }

  bool contains(Object object) const { return reached_.is_marked(object); }

 private:
  void reach(const Reference& reference, auto& follow) {
    if (!reference.slot.target()) return;
    const Object target = follow(reference);
    if (target && reached_.mark_alone(target)) queue_.push_back(target);
  }
  void reach_handles(HandleTable& handles, auto& follow) {
    handles.for_each([&](std::uint32_t& handle) { reach({ReferenceSlot{&handle}}, follow); });
  }
  void walk(auto& follow) {
    for (; !queue_.empty() && !stopped_; queue_.pop_front()) {
      const Object holder = queue_.front();
      for_each_slot(holder, [&](auto slot) { reach({slot, holder}, follow); });
    }
  }

  MarkBitmap reached_;
  std::deque<Object> queue_;
  bool stopped_ = false;
};

}  // namespace heapling::core
