// spine.h: keeps the nodes of a long-lived linked structure together, apart from their payloads.
//
// A search tree with a kilobyte on each node puts every node on its own cache line, and nearly on
// its own page. So while new objects are old from the start, and no young cycle will rearrange
// them, a thread allocates one such type outside its TLAB, in regions of age kSpineAge. Evacuation
// keeps that age, so they stay together; a full collection keeps only their order.
//
// The rest of the buffer is always a filler, which keeps its region parsable.
#pragma once

#include "heapling/gc/concurrent/shared_bump_allocator.h"
#include "heapling/heap/type.h"

namespace heapling::core {

class Spine {
 public:
  // Looks at a thread's latest objects, unless they are too few, or it has since retire().
  void choose_type(Range recent);
  bool holds(TypeId type) const { return type == type_ && type != Header::kFiller; }
  // Null if it is to go in the TLAB after all. `position` is all that the thread has allocated.
  Object allocate(Words words, Bytes position, SharedBumpAllocator& from);
  // Whenever the thread's TLAB is taken from it.
  void retire();

 private:
  TypeId type_ = Header::kFiller;
  bool looked_ = false;
  Range buffer_;
  Bytes position_at_refill_;
  std::uint64_t objects_ = 0;  // in this buffer
};

}  // namespace heapling::core
