#include "heapling/runtime/handles.h"

#include "heapling/runtime/heap.h"
#include "heapling/runtime/heap_parts.h"

namespace heapling::core {
namespace {

HandleTable& table_of(Heap& heap, Strength strength) {
  Roots& roots = heap.parts().roots;
  return strength == Strength::kGlobal ? roots.globals : roots.weaks;
}

// Barriers need a running mutator, so a thread that is not one attaches for the moment.
template <class Action>
void as_mutator_of(Heap& heap, Action action) {
  Mutator* current = Mutator::current();
  if (current != nullptr && &current->heap() == &heap && !state_of(*current).blocked) {
    action(*current);
  } else {
    Attachment visit{heap, "(handle)"};
    action(visit.mutator());
  }
}

}  // namespace

Handle::Handle(const Handle& other) : strength_(other.strength_) {
  if (other.slot_ == nullptr) return;
  as_mutator_of(*other.heap_, [&](Mutator& m) { set(m, other.get(m)); });
}

Handle::~Handle() {
  if (slot_ == nullptr || heap_->parts().scheduler.forked()) return;
  as_mutator_of(*heap_, [&](Mutator& m) {
    set(m, {});
    table_of(*heap_, strength_).release(slot_);
  });
}

Object Handle::get(Mutator& m) const {
  if (slot_ == nullptr) return {};
  check_heap(m);
  const ReferenceSlot slot{slot_};
  return strength_ == Strength::kGlobal ? Object{load(slot)} : load_weak(slot);
}

void Handle::set(Mutator& m, Object object) {
  if (slot_ == nullptr) {
    heap_ = &m.heap();
    slot_ = table_of(*heap_, strength_).acquire();
  }
  check_heap(m);
  if (strength_ == Strength::kGlobal) {
    store_global({slot_}, object);
  } else {
    ReferenceSlot{slot_}.store(object.offset);
  }
  remember(table_of(*heap_, strength_), *slot_);
}

void Handle::check_heap(Mutator& m) const {
  if (&m.heap() != heap_) fail_check("a handle was used with a mutator of another heap");
}

}  // namespace heapling::core
