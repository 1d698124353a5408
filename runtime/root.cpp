#include "heapling/runtime/root.h"

#include "heapling/runtime/mutator.h"

namespace heapling::core {

// For a Root that is returned from a function, or lives in an optional or on the native heap.
void unlink_out_of_order(RootLink*& head, const RootLink& link) noexcept {
  RootLink** place = &head;
  while (*place != &link) {
    if (*place == nullptr) abort_with("a Root must be destroyed by the fiber that made it");
    place = &(*place)->next;
  }
  *place = link.next;
}

}  // namespace heapling::core
