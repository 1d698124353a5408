// snapshot_writer.h: a heap graph as a V8 heap snapshot, which Chrome DevTools opens.
//
// DevTools scans the file for one key after another, so the text is streamed in exactly that order
// and not left to a JSON library.
#pragma once

#include <ostream>

#include "heapling/support/events/heap_graph.h"

namespace heapling {

void write_heap_snapshot(std::ostream& out, const HeapGraph& graph);

}  // namespace heapling
