#include "heapling/runtime/root.h"

#include <utility>

#include "heapling/runtime/mutator.h"

namespace heapling::core {

// For a Root that is returned from a function, or lives in an optional or on the native heap.
//
// Making a Root sets no link back to it, since most die in order. So this sets the links that are
// missing. They are those of the Roots made since the last call, which makes the total time linear.
void unlink_out_of_order(MutatorState& thread, const RootLink& link) noexcept {
  const auto list = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(thread.stack)) | 1U;
  RootLink* previous = nullptr;
  for (RootLink* each = thread.roots; each != nullptr; each = each->next) {
    each->previous = std::exchange(previous, each);
    if (std::exchange(each->list, list) == list) break;
  }
  if (link.list != list) abort_with("a Root must be destroyed by the fiber that made it");
  link.previous->next = link.next;
  if (link.next != nullptr) link.next->previous = link.previous;
}

}  // namespace heapling::core
