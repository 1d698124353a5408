#include "heapling/runtime/debugger.h"

#include <fmt/format.h>

#include <mutex>
#include <set>

#include "heapling/runtime/heap_walk.h"
#include "heapling/runtime/locator.h"

namespace heapling::core {
namespace {

std::set<Collector*>& heaps() {
  static auto* const kHeaps = new std::set<Collector*>;  // outlives heaps that are static objects
  return *kHeaps;
}

// Asks each heap until one knows.
void print(const void* address, bool with_path) {
  for (Collector* gc : heaps()) {
    const Location location = locate(*gc, address);
    if (location.is(Place::kUnknown)) continue;
    fmt::print(stderr, "{}\n", location.text(true));
    if (with_path && location.object) {
      fmt::print(stderr, "{}\n", shortest_path(*gc, {offset_of(location.object->address)}).text());
    }
    return;
  }
  fmt::print(stderr, "{}: unknown\n", address);
}

}  // namespace

void set_debuggable(Collector& gc, bool debuggable) {
  static std::mutex mutex;
  const std::scoped_lock guard{mutex};
  heaps().erase(&gc);
  if (debuggable) heaps().insert(&gc);
}

}  // namespace heapling::core

[[gnu::used]] void heapling_locate(const void* address) { heapling::core::print(address, false); }
[[gnu::used]] void heapling_why_alive(const void* address) { heapling::core::print(address, true); }
