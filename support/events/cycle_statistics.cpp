#include "heapling/support/events/cycle_statistics.h"

namespace heapling::core {

void CycleStatistics::begin_pause(Seconds requested, std::uint32_t runner, const HeapUsage& usage,
                                  bool traces) {
  traces_ = traces;
  runner_time_ = runner_time();
  stopped_at_ = scheduler_.now();
  pause_ = {
      .start = requested, .reaching = stopped_at_ - requested, .thread = runner, .before = usage};
}

CycleEnded CycleStatistics::begin_cycle(CycleKind kind, const Decision& cause) {
  return {.cycle = next_cycle_++,
          .kind = kind,
          .start = pause_.start,
          .cause = cause,
          .measured = pause_.start,
          .before = pause_.before};
}

void CycleStatistics::announce(const CycleEnded& cycle) {
  events_.post(CycleStarted{cycle.cycle, cycle.kind, cycle.start, cycle.before, cycle.cause});
}

void CycleStatistics::end_cycle(const CycleEnded& cycle) {
  pause_.cycle_sizes = {cycle.before.used(), cycle.after.used()};
  const CycleKind kind = cycle.kind == CycleKind::kPromotion ? CycleKind::kYoung : cycle.kind;
  collected_before_.at(static_cast<std::size_t>(kind)) = cycle.cycle + 1;
  if (kind == CycleKind::kFull) collected_before_.fill(cycle.cycle + 1);
}

Seconds CycleStatistics::end_pause(CycleEnded& cycle, Seconds counted) {
  scheduler_.step(cost::kPause);
  const Seconds own = runner_time() - runner_time_ - counted;
  count_work(own);
  const Seconds now = scheduler_.now();
  pause_.cycle = cycle.cycle;
  pause_.kind = cycle.kind;
  pause_.duration = now - pause_.start;
  events_.post(pause_);

  const std::scoped_lock guard{lock_};
  ++figures_.pauses;
  figures_.roots_in_pauses = roots_;
  figures_.live = live_;
  if (pause_.cycle_sizes) {
    cycle.duration = now - cycle.start;
    cycle.work += own;
    count(cycle);
    events_.post(cycle);
  }
  return own;
}

// Asking the kernel for processor time would make a short pause half as long again. Its runner is
// seldom interrupted, since no mutator runs, so there the clock will do.
Seconds CycleStatistics::runner_time() const {
  return traces_ || scheduler_.deterministic() ? scheduler_.processor_time() : scheduler_.now();
}

void CycleStatistics::count(const CycleEnded& cycle) {
  CycleCounts& counts = figures_.cycles;
  const std::array by_kind{&counts.young, &counts.promotions, &counts.major, &counts.degenerated,
                           &counts.full};
  ++*by_kind.at(static_cast<std::size_t>(cycle.outcome()));
  if (cycle.abbreviated) ++counts.abbreviated;
  if (cycle.during_marking) ++counts.young_during_marking;
  if (cycle.kind == CycleKind::kMajor && cycle.after.holes != Bytes{}) ++counts.swept;
  if (cycle.reused != Bytes{}) ++counts.reuse_during_marking;
  if (cycle.failed_regions != 0) ++counts.failed_evacuations;
}

void CycleStatistics::count_out_of_memory() {
  const std::scoped_lock guard{lock_};
  ++figures_.cycles.out_of_memory;
}

Statistics CycleStatistics::figures() {
  const std::scoped_lock guard{lock_};
  figures_.collecting = work();
  return figures_;
}

}  // namespace heapling::core
