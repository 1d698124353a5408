#include "heapling/threads/allocator.h"

#include <utility>

#include "heapling/support/errors.h"

namespace heapling::core {

Allocation Allocator::allocate(MutatorState& thread, Header header) {
  scheduler.throw_if_forked();
  const Words words = header.words();
  if (bytes_in(words) > settings.max_size) refuse(bytes_in(words));
  Allocation allocation{.object = thread.collector.before_allocation(thread, header)};
  if (!allocation.object) allocation = try_allocate(thread, words);
  if (!allocation.object) allocation = {.object = waiters.wait_for(thread, words)};
  if (!allocation.object) refuse(bytes_in(words));
  if (allocation.path == Allocation::Path::kOutside) thread.tlab.count_outside(words);
  return allocation;
}

Allocation Allocator::try_allocate(MutatorState& thread, Words words) {
  Collector& collector = thread.collector;
  Tlab& tlab = thread.tlab;
  if (!settings.tlab.enabled || words > collector.largest_in_tlab()) {
    return {.object = collector.allocate_outside(words)};
  }
  if (words > tlab.tail().size() && words <= tlab.room()) {
    const TlabRequest rest{.least = bytes_in(words), .wanted = bytes_in(tlab.room())};
    if (const Range hole = collector.allocate_tlab(thread, words, rest)) tlab.move_to(hole);
  }
  if (words <= tlab.tail().size()) {
    return {.object = tlab.allocate_from_tail(words), .path = Allocation::Path::kSameTlab};
  }
  if (sizing_.keep_tail(thread.budget, bytes_in(tlab.room()))) {
    ++tlab.statistics.slow_allocations;
    return {.object = collector.allocate_outside(words)};
  }

  // It may have slept since its size was chosen, and woken with a crowd.
  if (tlab.statistics.refills == 0) sizing_.fit(thread.budget, space_for(thread));
  const std::optional<TlabRequest> request = sizing_.request(thread.budget, bytes_in(words));
  const Range fresh = request ? collector.allocate_tlab(thread, words, *request) : Range{};
  tlab.statistics.refill_waste += tlab.retire();
  if (!fresh) return {.object = collector.allocate_outside(words)};
  tlab.refill(fresh, collector.allocates_in_holes() ? words_in(request->wanted) : fresh.size());
  sizing_.refilled(thread.budget);
  return {.object = tlab.allocate_from_tail(words), .path = Allocation::Path::kNewTlab};
}

void Allocator::refuse(Bytes request) {
  statistics.count_out_of_memory();
  throw OutOfMemory{request, statistics.figures().live, settings.max_size};
}

void Allocator::attach(MutatorState& thread) { thread.budget = sizing_.start(space_for(thread)); }

// The tail goes back, since ten thousand short-lived threads should not each cost a whole TLAB.
void Allocator::detach(MutatorState& thread) {
  const Range tail = thread.tlab.tail();
  thread.tlab.statistics.gc_waste += thread.tlab.retire();
  thread.collector.detach(thread, tail);
}

void Allocator::retire_tlabs(std::uint64_t cycle) {
  TlabEpoch epoch;
  for (MutatorState* thread : safepoint.active()) {
    TlabStatistics& figures = thread->tlab.statistics;
    figures.gc_waste += thread->tlab.retire();
    epoch.allocated += thread->tlab.position() - thread->position_at_cycle;
    epoch.refills += figures.refills;
    if (figures.refills != 0) ++epoch.allocating_threads;
  }
  sizing_.end_epoch(epoch);

  for (MutatorState* thread : safepoint.active()) {
    const Bytes position = thread->tlab.position();
    const Bytes allocated = position - std::exchange(thread->position_at_cycle, position);
    sizing_.resize(thread->budget, allocated, epoch, space_for(*thread));
    thread->active = !thread->blocked;
    if (allocated == Bytes{}) continue;
    thread->totals.tlab += thread->tlab.statistics;
    events.post(TlabsRetired{.cycle = cycle,
                             .time = scheduler.now(),
                             .thread = thread->totals.thread,
                             .tlab = std::exchange(thread->tlab.statistics, {}),
                             .desired = thread->budget.desired});
    Mutators::publish(*thread);
  }
}

TlabSpace Allocator::space_for(const MutatorState& thread) const {
  return {thread.collector.tlab_capacity(), safepoint.active_count()};
}

}  // namespace heapling::core
