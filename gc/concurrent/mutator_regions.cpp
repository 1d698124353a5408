#include "heapling/gc/concurrent/mutator_regions.h"

#include "heapling/heuristics/large_objects.h"

namespace heapling::core {

MutatorRegions::MutatorRegions(const Settings& settings, Scheduler& scheduler, Regions& regions,
                               Holes& holes, const Regulator& regulator)
    : settings_(settings),
      regions_(regions),
      holes_(holes),
      regulator_(regulator),
      lock_(scheduler),
      eden_(regions, scheduler, Taker::kMutator, 0),
      old_(regions, scheduler, Taker::kMutator, kOldAge),
      spines_(regions, scheduler, Taker::kMutator, kSpineAge) {}

Range MutatorRegions::allocate_tlab(MutatorState& thread, Words needed,
                                    const TlabRequest& request) {
  if (regulator_.allocating_old()) {
    ThreadState::of(thread).spine.choose_type(thread, settings_, regulator_.capacity());
  }
  if (!in_holes()) return current().allocate(words_in(request.least), words_in(request.wanted));
  FreeLists& lists = tracer_of(thread).holes;
  const Range hole = holes_.allocate(lists, old_, needed, words_in(request.wanted));
  if (hole) holes_.give_back(lists, old_, thread.tlab.leave_tail());
  return hole;
}

Object MutatorRegions::allocate_outside(Words words) {
  if (words > regions_.largest_regular() &&
      gets_own_regions(bytes_in(words), settings_.region_size, regions_.wasted(),
                       regulator_.capacity())) {
    const Region* region =
        regions_.take(current().age(), Taker::kMutator, words, Region::Use::kHumongous);
    if (region != nullptr && in_holes()) holes_.count_too_large(region->size());
    return {region != nullptr ? region->begin : 0};
  }
  if (!in_holes()) return {static_cast<Offset>(current().allocate(words, words).begin)};
  const std::scoped_lock guard{lock_};
  return {static_cast<Offset>(holes_.allocate(shared_holes, old_, words, words).begin)};
}

Object MutatorRegions::allocate_apart(MutatorState& thread, Header header) {
  if (header.type() != thread.type_apart) return {};
  ThreadState& state = ThreadState::of(thread);
  return state.spine.allocate(thread, header.words(), holes_, state.tracer.holes, spines_);
}

void MutatorRegions::detach(MutatorState& thread, Range unused_tlab) {
  holes_.give_back(tracer_of(thread).holes, current(), unused_tlab);
}

void MutatorRegions::retire(const std::vector<MutatorState*>& threads) {
  for (SharedBumpAllocator* each : {&eden_, &old_, &spines_}) each->retire();
  for (MutatorState* thread : threads) ThreadState::of(*thread).spine.retire(*thread);
}

}  // namespace heapling::core
