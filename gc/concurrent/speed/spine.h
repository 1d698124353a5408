// spine.h: keeps the nodes of a long-lived linked structure together, apart from their payloads.
//
// A search tree with a kilobyte on each node puts every node on its own cache line, and nearly on
// its own page. So while new objects are old from the start, and no young cycle will rearrange
// them, a thread allocates one such type outside its TLAB, in regions of age kSpineAge. Evacuation
// keeps that age, so they stay together; a full collection keeps only their order.
//
// The rest of the buffer is always a filler, which keeps its region parsable.
#pragma once

#include "heapling/gc/concurrent/holes.h"
#include "heapling/heuristics/sparse_type.h"
#include "heapling/threads/mutator_state.h"

namespace heapling::core {

class Spine {
 public:
  // Sets the thread's `type_apart` by its latest objects, unless it has looked since retire().
  void choose_type(MutatorState& thread, const Settings& settings, Bytes capacity) {
    if (!looked_) look(thread, settings, capacity);
  }
  // Null if it is to go in the TLAB after all.
  Object allocate(MutatorState& thread, Words words, Holes& holes, FreeLists& lists,
                  SharedBumpAllocator& fresh);
  // Whenever the thread's TLAB is taken from it.
  void retire(MutatorState& thread);

 private:
  void look(MutatorState& thread, const Settings& settings, Bytes capacity);

  std::vector<TypeCount> linked_;
  Words sampled_ = 0;
  bool looked_ = false;
  Range buffer_;
  Bytes position_at_check_;
  std::uint64_t objects_ = 0;  // since then
};

}  // namespace heapling::core
