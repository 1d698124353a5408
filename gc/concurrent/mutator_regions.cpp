#include "heapling/gc/concurrent/mutator_regions.h"

#include "heapling/heuristics/large_objects.h"

namespace heapling::core {

Range MutatorRegions::allocate_tlab(MutatorState& thread, Words needed,
                                    const TlabRequest& request) {
  if (regulator.allocating_old()) {
    ThreadState::of(thread).spine.choose_type(thread, settings, regulator.capacity());
  }
  if (!in_holes()) return current().allocate(words_in(request.least), words_in(request.wanted));
  FreeLists& lists = tracer_of(thread).holes;
  const Range hole = holes.allocate(lists, old_, needed, words_in(request.wanted));
  if (hole) holes.give_back(lists, old_, thread.tlab.leave_tail());
  return hole;
}

Object MutatorRegions::allocate_outside(Words words) {
  if (words > regions.largest_regular() &&
      gets_own_regions(bytes_in(words), settings.region_size, regions.wasted(),
                       regulator.capacity())) {
    const Region* region = regions.take(current().age(), Taker::kMutator, words, true);
    if (region != nullptr && in_holes()) holes.count_too_large(region->size());
    return {region != nullptr ? region->begin : 0};
  }
  if (!in_holes()) return {static_cast<Offset>(current().allocate(words, words).begin)};
  const std::scoped_lock guard{lock_};
  return {static_cast<Offset>(holes.allocate(shared_holes, old_, words, words).begin)};
}

Object MutatorRegions::allocate_apart(MutatorState& thread, Header header) {
  if (header.type() != thread.type_apart) return {};
  ThreadState& state = ThreadState::of(thread);
  return state.spine.allocate(thread, header.words(), holes, state.tracer.holes, spines_);
}

void MutatorRegions::detach(MutatorState& thread, Range unused_tlab) {
  holes.give_back(tracer_of(thread).holes, current(), unused_tlab);
}

void MutatorRegions::retire(const std::vector<MutatorState*>& threads) {
  for (SharedBumpAllocator* each : {&eden_, &old_, &spines_}) each->retire();
  for (MutatorState* thread : threads) ThreadState::of(*thread).spine.retire(*thread);
}

}  // namespace heapling::core
