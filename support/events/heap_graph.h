// heap_graph.h: a copy of who refers to whom, for reading once the heap has moved on.
//
// Node 0 stands for the roots, and the rest are the reachable objects in the order that a
// breadth-first search met them. So the first edge into a node is the last step of a shortest path
// to it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "heapling/support/units.h"

namespace heapling {

struct HeapGraph {
  struct Node {
    std::uint32_t type = 0;   // an index into `names`
    std::uint32_t edges = 0;  // its edges follow those of the node before
    Bytes size{};
  };
  struct Edge {
    std::uint32_t to = 0;
    std::uint32_t label = 0;  // an index into the array if `element`, else into `names`
    bool element = false;
  };

  std::vector<Node> nodes{};
  std::vector<Edge> edges{};
  std::vector<std::string> names{};
};

}  // namespace heapling
