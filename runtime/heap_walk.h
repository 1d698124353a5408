// heap_walk.h: follows references from the roots, to describe the heap and not to collect it.
//
// Invariant "look, do not touch": a walk runs in a pause in any phase of any cycle, and writes
// nothing that the collector reads. It follows forwarding pointers where a barrier would copy, and
// passes over references that lead nowhere, so it can describe a broken heap too.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "heapling/gc/roots.h"
#include "heapling/heap/mark_bitmap.h"
#include "heapling/support/events/heap_graph.h"

namespace heapling {

struct RetainingPath {
  struct Step {
    std::string via;  // the root, and after it a field or an element: ".left", "[3]"
    std::string type;
    const void* address;
  };

  // "global handle -> Table.slots -> Node[][3] -> Node"
  std::string text() const;

  std::vector<Step> steps;  // none if the object is unreachable
};

namespace core {

struct Collector;

// Whether `object` has a header that fits its region. Any offset may be asked about.
bool is_sound(Collector& gc, Object object);
// "thread main", or "a fiber of thread main".
std::string owner_name(const RootStack& stack);
// The visitor gets the bytes that a root takes up, its target and its stack.
using LocalRootVisitor = std::function<void(std::span<const std::byte>, Object, const RootStack&)>;
void for_each_local_root(Collector& gc, const LocalRootVisitor& visit);

class Reachable {
 public:
  explicit Reachable(Collector& gc);
  bool contains(Object object) const;

 private:
  Collector& gc_;
  MarkBitmap reached_;
};

HeapGraph heap_graph(Collector& gc);
RetainingPath shortest_path(Collector& gc, Object target);

}  // namespace core
}  // namespace heapling
