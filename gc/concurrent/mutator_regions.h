// mutator_regions.h: the regions that mutators allocate in.
//
// They are young, except in single mode and while the young generation is being promoted
// wholesale. Then there are no young objects at all, so a constructor still needs no barrier.
#pragma once

#include "heapling/gc/concurrent/regulator/regulator.h"
#include "heapling/gc/concurrent/shared_bump_allocator.h"
#include "heapling/gc/concurrent/thread_state.h"

namespace heapling::core {

class MutatorRegions {
 public:
  MutatorRegions(const Settings& settings, Scheduler& scheduler, Regions& regions,
                 const Regulator& regulator);

  Range allocate_tlab(MutatorState& thread, const TlabRequest& request);
  Object allocate_outside(Words words);
  // Null unless the object belongs on the thread's spine (speed/spine.h).
  Object allocate_apart(MutatorState& thread, Header header);
  void give_back(Range unused) { current().give_back(unused); }
  // In a pause: later allocation goes to fresh regions.
  void retire(const std::vector<MutatorState*>& threads);

 private:
  SharedBumpAllocator& current() { return regulator_.allocating_old() ? old_ : eden_; }

  Regions& regions_;
  const Regulator& regulator_;
  bool keeps_spines_;
  SharedBumpAllocator eden_;
  SharedBumpAllocator old_;
  SharedBumpAllocator spines_;
};

}  // namespace heapling::core
