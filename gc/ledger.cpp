#include "heapling/gc/ledger.h"

#include <utility>

#include "heapling/gc/collector.h"

namespace heapling::core {

PhaseEnded Ledger::pause_began(Seconds requested, const MutatorState* runner) {
  pause_start_ = gc_.scheduler.now();
  pause_requested_ = requested;
  runner_time_ = gc_.scheduler.processor_time();
  return {.start = requested,
          .reaching = pause_start_ - requested,
          .thread = runner != nullptr ? runner->totals.thread : 0,
          .before = gc_.regions.usage()};
}

void Ledger::begin(Cycle& cycle, CycleKind kind, std::optional<Decision> cause) {
  if (!cause) cause = gc_.agenda.take(kind);
  if (kind == CycleKind::kFull) {
    gc_.agenda.take(CycleKind::kYoung);
    gc_.agenda.take(CycleKind::kMajor);
  }
  cycle.record = {.cycle = next_cycle_++, .kind = kind, .start = pause_requested_, .cause = *cause};
  measure(cycle);
  cycle.work_seconds.store(0, std::memory_order_relaxed);
  gc_.regulator.cycle_started(cycle);
  if (kind != CycleKind::kYoung && kind != CycleKind::kPromotion) gc_.waiters.note_occupancy();
}

void Ledger::begin_phase(Cycle& cycle, Phase phase) {
  end_phase(cycle);
  cycle.phase = phase;
  cycle.phase_start = gc_.scheduler.now();
  if (gc_.history) gc_.history->phase_began(phase, cycle.record);
}

// A phase that ran inside a degenerated or full pause is part of that pause.
void Ledger::end_phase(Cycle& cycle) {
  if (cycle.running() && cycle.phase_start < pause_start_) {
    gc_.events.post(phase_until(cycle, pause_start_));
  }
  cycle.phase_start = kForever;
}

PhaseEnded Ledger::phase_until(const Cycle& cycle, Seconds now) {
  return {.cycle = cycle.record.cycle,
          .kind = cycle.record.kind,
          .phase = cycle.phase.value(),
          .start = cycle.phase_start,
          .duration = now - cycle.phase_start};
}

void Ledger::measure(Cycle& cycle) {
  cycle.record.measured = pause_requested_;
  cycle.record.before = gc_.regions.usage();
  cycle.taken_when_measured = gc_.regions.taken_by_mutators();
}

void Ledger::end(Cycle& cycle) {
  CycleEnded& record = cycle.record;
  record.after = gc_.regions.usage();
  Bytes& grown = gc_.allocator.allocating_old() ? record.after.old : record.after.young;
  grown = grown - (gc_.regions.taken_by_mutators() - cycle.taken_when_measured);
  record.duration = gc_.scheduler.now() - record.start;
  record.work = cycle.work();
  gc_.regulator.cycle_ended(cycle);
  gc_.waiters.cycle_ended(record);

  if (record.kind == CycleKind::kFull) {
    collected_before_.fill(record.cycle + 1);
  } else {
    collected_before_.at(record.kind == CycleKind::kMajor ? 1 : 0) = record.cycle + 1;
  }
  ended_ = true;
}

void Ledger::pause_ended(PhaseEnded pause, Cycle& cycle, Seconds in_slices) {
  CycleEnded& record = cycle.record;
  pause.after = gc_.regions.usage();
  gc_.waiters.serve();
  gc_.scheduler.step(cost::kPause);
  const Seconds own = gc_.scheduler.processor_time() - runner_time_ - in_slices;
  cycle.add_work(own);
  count_work(own);

  const Seconds now = gc_.scheduler.now();
  pause.cycle = record.cycle;
  pause.kind = record.kind;
  pause.duration = now - pause.start;
  if (ended_) pause.cycle_sizes = {record.before.used(), record.after.used()};
  gc_.events.post(pause);

  const std::scoped_lock guard{lock_};
  ++statistics_.pauses;
  statistics_.roots_in_pauses = roots_;
  if (!std::exchange(ended_, false)) return;
  record.duration = now - record.start;
  record.work += own;
  count(record);
  gc_.events.post(record);
}

void Ledger::count(const CycleEnded& record) {
  CycleCounts& counts = statistics_.cycles;
  const bool young = record.kind == CycleKind::kYoung;
  if (record.degenerated) {
    ++counts.degenerated;
  } else {
    const std::array by_kind{&counts.young, &counts.major, &counts.full, &counts.promotions};
    ++*by_kind.at(static_cast<std::size_t>(record.kind));
  }
  if (record.abbreviated) ++counts.abbreviated;
  if (young && gc_.cycles.major().running()) ++counts.young_during_marking;
  if (record.failed_regions != 0) ++counts.failed_evacuations;
  if (!young && record.kind != CycleKind::kPromotion) statistics_.live = record.marked;
}

void Ledger::count_out_of_memory() {
  const std::scoped_lock guard{lock_};
  ++statistics_.cycles.out_of_memory;
}

void Ledger::add_statistics(Statistics& statistics) {
  const std::scoped_lock guard{lock_};
  statistics = statistics_;
  statistics.collecting = work();
}

}  // namespace heapling::core
