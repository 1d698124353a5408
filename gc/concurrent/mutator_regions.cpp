#include "heapling/gc/concurrent/mutator_regions.h"

namespace heapling::core {

MutatorRegions::MutatorRegions(const Settings& settings, Scheduler& scheduler, Regions& regions,
                               const Regulator& regulator)
    : regions_(regions),
      regulator_(regulator),
      // Single mode is left plain, and a small heap cannot spare the part-filled region.
      keeps_spines_(settings.mode == Mode::kGenerational && regions.all().size() >= 128),
      eden_(regions, scheduler, Taker::kMutator, 0),
      old_(regions, scheduler, Taker::kMutator, kOldAge),
      spines_(regions, scheduler, Taker::kMutator, kSpineAge) {}

Range MutatorRegions::allocate_tlab(MutatorState& thread, const TlabRequest& request) {
  if (keeps_spines_ && regulator_.allocating_old()) {
    ThreadState::of(thread).spine.choose_type(thread.tlab.used());
  }
  return current().allocate(words_in(request.least), words_in(request.wanted));
}

Object MutatorRegions::allocate_outside(Words words) {
  if (words <= regions_.largest_regular()) {
    return {static_cast<Offset>(current().allocate(words, words).begin)};
  }
  const Region* region = regions_.take_humongous(words, current().age());
  return {region != nullptr ? region->begin : 0};
}

Object MutatorRegions::allocate_apart(MutatorState& thread, Header header) {
  Spine& spine = ThreadState::of(thread).spine;
  if (!spine.holds(header.type())) return {};
  return spine.allocate(header.words(), thread.tlab.position(), spines_);
}

void MutatorRegions::retire(const std::vector<MutatorState*>& threads) {
  for (SharedBumpAllocator* each : {&eden_, &old_, &spines_}) each->retire();
  for (MutatorState* thread : threads) ThreadState::of(*thread).spine.retire();
}

}  // namespace heapling::core
