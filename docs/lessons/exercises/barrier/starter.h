// This load barrier is right for one thread. Make it right for two.
#pragma once

#include "given.h"

// Returns the one true version of the slot's object, and leaves the slot pointing to it.
inline Object* load_barrier(Shared& slot) {
  Object* const object = slot.load();
  if (!object->in_collection_set) return object;
  Object* fresh = object->forwardee.load();
  if (fresh == nullptr) {
    fresh = copy_of(object);
    object->forwardee.store(fresh);
  }
  slot.store(fresh);
  return fresh;
}
