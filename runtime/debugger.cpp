#include "heapling/runtime/debugger.h"

#include <fmt/format.h>

#include <mutex>
#include <set>

#include "heapling/inspect/heap_walk.h"
#include "heapling/inspect/locator.h"
#include "heapling/runtime/heap_parts.h"

namespace heapling::core {
namespace {

std::set<HeapParts*>& heaps() {
  static auto* const kHeaps = new std::set<HeapParts*>;  // outlives heaps that are static objects
  return *kHeaps;
}

// Asks each heap until one knows.
void print(const void* address, bool with_path) {
  for (HeapParts* heap : heaps()) {
    const Location location = locate(heap->view(), address);
    if (location.is(Place::kUnknown)) continue;
    fmt::print(stderr, "{}\n", location.text(true));
    if (with_path && location.object) {
      fmt::print(stderr, "{}\n",
                 shortest_path(heap->view(), {offset_of(location.object->address)}).text());
    }
    return;
  }
  fmt::print(stderr, "{}: unknown\n", address);
}

}  // namespace

void set_debuggable(HeapParts& heap, bool debuggable) {
  static std::mutex mutex;
  const std::scoped_lock guard{mutex};
  heaps().erase(&heap);
  if (debuggable) heaps().insert(&heap);
}

}  // namespace heapling::core

[[gnu::used]] void heapling_locate(const void* address) { heapling::core::print(address, false); }
[[gnu::used]] void heapling_why_alive(const void* address) { heapling::core::print(address, true); }
