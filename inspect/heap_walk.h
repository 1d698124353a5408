// heap_walk.h: describes what is reachable, and how.
//
// It follows forwarding pointers where a barrier would copy, and passes over references that lead
// nowhere. So it can describe a heap in the middle of a cycle, and a broken one too.
#pragma once

#include <string>
#include <vector>

#include "heapling/inspect/reachability.h"
#include "heapling/support/events/heap_graph.h"
#include "heapling/threads/collector.h"
#include "heapling/threads/safepoint.h"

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

// What it takes to describe a heap. All of it is for a pause.
struct HeapView {
  Collector& collector;
  Roots& roots;
  const Safepoint& safepoint;
  Scheduler& scheduler;
};

// Whether `object` has a header that fits its region. Any offset may be asked about.
bool is_sound(Collector& collector, Object object);
// "thread main", or "a fiber of thread main".
std::string owner_name(const RootStack& stack);
// "local handle of thread main", or with no stack "global handle".
std::string root_name(const RootStack* stack);

class Reachable {
 public:
  explicit Reachable(const HeapView& heap);
  bool contains(Object object) const;

 private:
  Collector& collector_;
  Reachability walk_;
};

// ".left" or "[3]".
std::string slot_name(Header header, std::size_t payload_offset);

HeapGraph heap_graph(const HeapView& heap);
RetainingPath shortest_path(const HeapView& heap, Object target);

}  // namespace core
}  // namespace heapling
