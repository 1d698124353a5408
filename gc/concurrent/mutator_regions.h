// mutator_regions.h: the regions that mutators allocate in.
//
// They are young, except in single mode and while the young generation is being promoted
// wholesale. Then there are no young objects at all, so a constructor still needs no barrier. Holes
// are old memory, so mutators get them only then.
#pragma once

#include "heapling/gc/concurrent/regulator/regulator.h"
#include "heapling/gc/concurrent/shared_bump_allocator.h"
#include "heapling/gc/concurrent/thread_state.h"

namespace heapling::core {

struct MutatorRegionsParts {
  const Settings& settings;
  Scheduler& scheduler;
  Regions& regions;
  Holes& holes;
  const Regulator& regulator;
};

class MutatorRegions : MutatorRegionsParts {
 public:
  explicit MutatorRegions(const MutatorRegionsParts& parts) : MutatorRegionsParts(parts) {}

  bool in_holes() const { return regulator.allocating_old() && settings.reuses_holes(); }
  Range allocate_tlab(MutatorState& thread, Words needed, const TlabRequest& request);
  Object allocate_outside(Words words);
  // Null unless the object belongs on the thread's spine (speed/spine.h).
  Object allocate_apart(MutatorState& thread, Header header);
  void detach(MutatorState& thread, Range unused_tlab);
  // In a pause: later allocation goes to fresh regions.
  void retire(const std::vector<MutatorState*>& threads);

  FreeLists shared_holes;  // for objects outside any TLAB

 private:
  SharedBumpAllocator& current() { return regulator.allocating_old() ? old_ : eden_; }

  Lock lock_{scheduler};  // for shared_holes
  SharedBumpAllocator eden_{regions, scheduler, Taker::kMutator, 0};
  SharedBumpAllocator old_{regions, scheduler, Taker::kMutator, kOldAge};
  SharedBumpAllocator spines_{regions, scheduler, Taker::kMutator, kSpineAge};
};

}  // namespace heapling::core
