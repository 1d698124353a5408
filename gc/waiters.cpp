#include "heapling/gc/waiters.h"

#include <algorithm>

#include "heapling/gc/collector.h"

namespace heapling::core {
namespace {

Rung rung_of(const CycleEnded& cycle) {
  if (cycle.kind == CycleKind::kFull) return Rung::kFull;
  if (cycle.kind != CycleKind::kMajor) return Rung::kYoung;
  return cycle.degenerated ? Rung::kDegenerated : Rung::kMajor;
}

}  // namespace

Object Waiters::wait_for(MutatorState& thread, Words words) {
  Waiter waiter{.words = words, .ticket = gc_.cycles.ledger().next_cycle()};
  {
    const std::scoped_lock guard{lock_};
    queue_.push_back(&waiter);
    publish_need();
  }
  const Seconds start = gc_.scheduler.now();
  const Seconds assisted = thread.totals.assisting;
  try {
    gc_.mutators.await(thread, [&] { return waiter.answered; });
  } catch (...) {
    const std::scoped_lock guard{lock_};
    std::erase(queue_, &waiter);
    if (waiter.grant) grants_.fetch_sub(1, std::memory_order_relaxed);
    throw;
  }
  const Seconds took = gc_.scheduler.now() - start;
  thread.totals.stalled += took - (thread.totals.assisting - assisted);
  gc_.events.post(AllocationStalled{.start = start,
                                    .duration = took,
                                    .thread = thread.totals.thread,
                                    .request = bytes_in(words)});
  if (waiter.grant) {
    grants_.fetch_sub(1, std::memory_order_relaxed);
    gc_.poke();
  }
  return waiter.grant;
}

void Waiters::note_occupancy() { before_ = queue_.empty() ? Occupancy{} : occupancy(); }

void Waiters::cycle_ended(const CycleEnded& cycle) {
  const Rung rung = rung_of(cycle);
  // Fragmentation takes a walk of the regions, which only a thread in need justifies.
  const bool measure = rung != Rung::kYoung && !queue_.empty();
  Occupancy after = measure ? occupancy() : Occupancy{};
  after.available = gc_.regions.available();
  after.used = cycle.after.used();
  Occupancy before = measure ? before_ : after;
  before.used = cycle.before.used();
  ladder_.collection_ended(rung, good_progress(before, after, gc_.settings));
  if (rung >= Rung::kDegenerated) {
    const Bytes freed = before.used - after.used;
    ladder_.garbage_found(before.used - cycle.marked,
                          rung == Rung::kFull ? cycle.immediate_garbage : freed);
  }

  for (Waiter* waiter : queue_) {
    // A cycle that began earlier could not know of what has died since.
    if (cycle.cycle >= waiter->ticket) waiter->tried = std::max(waiter->tried, {rung});
  }
}

void Waiters::serve() {
  if (queue_.empty()) return;
  bool served_one = false;
  std::erase_if(queue_, [&](Waiter* waiter) {
    // The collection did not fail this waiter if what it freed went to one further ahead.
    if (served_one) waiter->tried.reset();
    const bool last_chance = next_rung(*waiter) == Rung::kOutOfMemory;
    waiter->grant = gc_.allocator.allocate_outside(waiter->words);
    if (!waiter->grant && last_chance) {
      gc_.regions.set_reserve({});
      waiter->grant = gc_.allocator.allocate_outside(waiter->words);
    }
    if (waiter->grant) grants_.fetch_add(1, std::memory_order_relaxed);
    served_one = served_one || waiter->grant;
    waiter->answered = waiter->grant || last_chance;
    return waiter->answered;
  });
  publish_need();
}

Rung Waiters::next_rung(const Waiter& waiter) const {
  return ladder_.next(waiter.tried, {.young_regions = gc_.regions.usage().young > Bytes{},
                                     .humongous = gc_.regions.is_humongous(waiter.words)});
}

void Waiters::publish_need() {
  std::optional<Rung> need;
  for (const Waiter* waiter : queue_) need = std::max(need, {next_rung(*waiter)});
  gc_.agenda.set_need(need);
}

Occupancy Waiters::occupancy() const {
  Words unused = 0;
  std::size_t run = 0;
  std::size_t longest_run = 0;
  for (const Region& region : gc_.regions.all()) {
    run = region.use == Region::Use::kFree ? run + 1 : 0;
    longest_run = std::max(longest_run, run);
    if (region.use == Region::Use::kObjects) unused += region.end - region.used_end();
  }
  return {
      .internal_fragmentation = share(bytes_in(unused), gc_.regions.usage().used()),
      .external_fragmentation = 1 - share(gc_.regions.size_of(longest_run), gc_.regions.free())};
}

}  // namespace heapling::core
