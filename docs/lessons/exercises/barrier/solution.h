#pragma once

#include "given.h"

inline Object* load_barrier(Shared& slot) {
  Object* const object = slot.load();
  if (!object->in_collection_set) return object;
  Object* fresh = object->forwardee.load();
  if (fresh == nullptr) {
    Object* const mine = copy_of(object);
    Object* const winner = object->forwardee.compare_and_swap(nullptr, mine);
    fresh = winner != nullptr ? winner : mine;
  }
  // If this fails, somebody has healed the slot or stored something newer. Both must stand.
  slot.compare_and_swap(object, fresh);
  return fresh;
}
