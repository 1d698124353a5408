#include "heapling/gc/allocator.h"

#include "heapling/gc/collector.h"
#include "heapling/support/errors.h"

namespace heapling::core {

Allocator::Allocator(Collector& collector, const Settings& settings, Regions& regions,
                     Scheduler& scheduler)
    : gc_(collector),
      area_(regions, scheduler, Taker::kMutator, settings.mode == Mode::kSingle ? kOldAge : 0),
      spine_area_(regions, scheduler, Taker::kMutator, kSpineAge),
      sizing_(settings.tlab, settings.region_size) {}

Allocation Allocator::allocate(MutatorState& thread, Header header) {
  gc_.throw_if_forked();
  const Words words = header.words();
  if (bytes_in(words) > gc_.settings.max_size) refuse(bytes_in(words));
  // Not when the sampler or the pacer has pulled `end` in: a cycle started then would waste the
  // rest of the TLAB, and merely watching a program would change its figures.
  if (words > thread.tlab.tail().size() || thread.spine.holds(header.type())) gc_.regulator.check();
  if (thread.attention.load(std::memory_order_relaxed) != 0) gc_.mutators.poll(thread);
  gc_.assists.pace(thread);

  Allocation allocation;
  if (thread.spine.holds(header.type()))
    allocation.object = thread.spine.allocate(words, thread.tlab.position(), spine_area_);
  if (!allocation.object) allocation = try_allocate(thread, words);
  if (!allocation.object) allocation = {.object = gc_.waiters.wait_for(thread, words)};
  if (!allocation.object) refuse(bytes_in(words));
  if (allocation.path == Allocation::Path::kOutside) thread.tlab.count_outside(words);
  return allocation;
}

Allocation Allocator::try_allocate(MutatorState& thread, Words words) {
  Tlab& tlab = thread.tlab;
  if (!gc_.settings.tlab.enabled || gc_.regions.is_humongous(words)) {
    return {.object = allocate_outside(words)};
  }
  if (words <= tlab.tail().size()) {
    return {.object = tlab.allocate_from_tail(words), .path = Allocation::Path::kSameTlab};
  }
  if (sizing_.keep_tail(thread.budget, bytes_in(tlab.tail().size()))) {
    ++tlab.statistics.slow_allocations;
    return {.object = allocate_outside(words)};
  }

  if (keeps_spines()) thread.spine.choose_type(tlab.used());
  tlab.statistics.refill_waste += tlab.retire();
  const std::optional<TlabRequest> request = sizing_.request(thread.budget, bytes_in(words));
  const Stretch fresh =
      request ? area_.carve(words_in(request->least), words_in(request->wanted)) : Stretch{};
  if (!fresh) return {.object = allocate_outside(words)};
  tlab.refill(fresh);
  sizing_.refilled(thread.budget);
  return {.object = tlab.allocate_from_tail(words), .path = Allocation::Path::kNewTlab};
}

Object Allocator::allocate_outside(Words words) {
  if (!gc_.regions.is_humongous(words)) {
    return {static_cast<Offset>(area_.carve(words, words).begin)};
  }
  const Region* region = gc_.regions.take_humongous(words, area_.age());
  return {region != nullptr ? region->begin : 0};
}

void Allocator::refuse(Bytes request) {
  gc_.cycles.ledger().count_out_of_memory();
  throw OutOfMemory{request, gc_.statistics().live, gc_.settings.max_size};
}

void Allocator::attach(MutatorState& thread) {
  attached_.fetch_add(1, std::memory_order_relaxed);
  thread.budget = sizing_.start(space());
}

void Allocator::detach(MutatorState& thread) {
  attached_.fetch_sub(1, std::memory_order_relaxed);
  thread.spine.retire();
  // Ten thousand short-lived threads should not each cost a whole TLAB.
  const Stretch tail = thread.tlab.tail();
  thread.tlab.statistics.gc_waste += thread.tlab.retire();
  area_.give_back(tail);
}

void Allocator::retire_tlabs(std::uint64_t cycle) {
  area_.retire(area_.age());
  spine_area_.retire(kSpineAge);
  TlabEpoch epoch;
  for (MutatorState* thread : gc_.safepoint.threads()) {
    TlabStatistics& figures = thread->tlab.statistics;
    figures.gc_waste += thread->tlab.retire();
    thread->spine.retire();
    epoch.allocated += thread->tlab.position() - thread->position_at_cycle;
    epoch.refills += figures.refills;
    if (figures.refills != 0) ++epoch.allocating_threads;
  }
  sizing_.end_epoch(epoch);

  const TlabSpace room = space();
  for (MutatorState* thread : gc_.safepoint.threads()) {
    const Bytes position = thread->tlab.position();
    const Bytes allocated = position - std::exchange(thread->position_at_cycle, position);
    sizing_.resize(thread->budget, allocated, epoch, room);
    if (allocated == Bytes{}) continue;
    thread->totals.tlab += thread->tlab.statistics;
    gc_.events.post(TlabsRetired{.cycle = cycle,
                                 .time = gc_.scheduler.now(),
                                 .thread = thread->totals.thread,
                                 .tlab = std::exchange(thread->tlab.statistics, {}),
                                 .desired = thread->budget.desired});
    Mutators::publish(*thread);
  }
}

void Allocator::allocate_old(bool old) { area_.retire(old ? kOldAge : 0); }

// Single mode is left plain, and a small heap cannot spare the part-filled region.
bool Allocator::keeps_spines() const {
  return allocating_old() && gc_.settings.mode == Mode::kGenerational &&
         gc_.regions.all().size() >= 128;
}

TlabSpace Allocator::space() const {
  return {.capacity = gc_.regulator.tlab_capacity(),
          .attached_threads = attached_.load(std::memory_order_relaxed)};
}

}  // namespace heapling::core
