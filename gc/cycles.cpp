// cycles.cpp: which pause comes next.
#include "heapling/gc/cycles.h"

#include "heapling/gc/collector.h"

namespace heapling::core {

Cycles::Cycles(Collector& collector, Scheduler& scheduler)
    : gc_(collector), young_(scheduler), major_(scheduler), ledger_(collector, scheduler) {}

bool Cycles::pause_due() {
  edge_ = next_edge();
  return edge_.has_value();
}

std::optional<Cycles::Edge> Cycles::next_edge() {
  // A thread that was given memory in the last pause has yet to make an object of it.
  if (gc_.waiters.grants_pending()) return {};
  const Agenda::Wanted wanted = gc_.agenda.wanted();
  if (wanted.inspection) return Edge::kInspect;
  if (broken() || (steps_.load() == 0 && !gc_.agenda.need())) return {};
  if (wanted.full && !young_.running() && !major_.running()) return Edge::kFull;
  if (wanted.full || wanted.degenerated) return Edge::kDegenerate;

  if (!young_.job.drained()) return {};
  if (young_.running()) return Edge::kAdvanceYoung;
  if (major_.job.drained()) {
    if (major_.running()) return Edge::kAdvanceMajor;
    if (wanted.major) return Edge::kStartMajor;
  } else if (major_.phase != Phase::kMark) {
    return {};
  }
  if (wanted.young) return Edge::kStartYoung;
  return {};
}

void Cycles::run_pause(Seconds requested, const MutatorState* runner) {
  if (edge_ == Edge::kInspect) {
    const Workers::Hold hold{gc_.workers};
    gc_.agenda.take_inspection()();
    return;
  }
  PhaseEnded pause = ledger_.pause_began(requested, runner);
  const bool of_young = edge_ == Edge::kStartYoung || young_.running();
  in_slices_ = {};
  try {
    last_pause_ = pause.phase = cross(edge_.value(), pause);
  } catch (...) {
    break_down();
    return;
  }
  ledger_.pause_ended(pause, of_young ? young_ : major_, in_slices_);
  // A degenerated or full pause passes through phases too, and must not answer them with another.
  if (edge_ == Edge::kFull) gc_.agenda.drop_injected(Rung::kFull);
  if (edge_ != Edge::kDegenerate && edge_ != Edge::kFull) {
    gc_.inject_faults(pause.phase);
  } else if (!major_.running()) {
    gc_.agenda.drop_injected(Rung::kDegenerated);
  }
  if (int allowed = 1; stepping()) steps_.compare_exchange_strong(allowed, 0);
}

Phase Cycles::cross(Edge edge, PhaseEnded& pause) {
  switch (edge) {
    case Edge::kStartYoung:
      return start_young();
    case Edge::kStartMajor:
      return init_mark(CycleKind::kMajor);
    case Edge::kAdvanceYoung:
      return advance(young_);
    case Edge::kAdvanceMajor:
      return advance(major_);
    case Edge::kDegenerate:
      return degenerate(pause);
    default:
      return collect_fully();
  }
}

Phase Cycles::advance(Cycle& cycle) {
  switch (cycle.phase.value()) {
    case Phase::kMark:
      return final_mark();
    case Phase::kSelect:
      return after_select();
    case Phase::kEvacuate:
      return final_evacuate(cycle);
    default:
      return cleanup(cycle);
  }
}

Phase Cycles::degenerate(PhaseEnded& pause) {
  Cycle& cycle = young_.running() ? young_ : major_;
  pause.degenerated_from = cycle.running() ? cycle.phase : Phase::kInitMark;
  finish_resets();
  if (!cycle.running()) init_mark(CycleKind::kMajor);
  cycle.record.degenerated = true;
  finish_while_stopped(cycle);
  return Phase::kDegenerated;
}

Phase Cycles::collect_fully() {
  finish_resets();
  init_mark(CycleKind::kFull);
  finish_while_stopped(major_);
  return Phase::kFull;
}

// So that no region is left unrepaired, and no bit is left over.
void Cycles::finish_resets() {
  for (Cycle* cycle : {&young_, &major_}) {
    if (!cycle->running()) finish_while_stopped(*cycle);
  }
}

void Cycles::finish_while_stopped(Cycle& cycle) {
  for (;;) {
    while (!cycle.job.drained()) {
      gc_.workers.enlist_for_pause();
      const SliceDone slice = work_on(gc_, cycle, tracer_, {.length = gc_.settings.assist_slice});
      in_slices_ += slice.busy;
      if (!slice) gc_.scheduler.yield();
    }
    if (!cycle.running()) return;
    advance(cycle);
  }
}

std::optional<Phase> Cycles::step(MutatorState& thread) {
  steps_.store(1);
  gc_.safepoint.poke();
  gc_.mutators.poll(thread);
  if (steps_.exchange(0) != 0) return {};
  return last_pause_;
}

void Cycles::break_down() {
  if (breaking_.exchange(true, std::memory_order_relaxed)) return;
  failure_ = std::current_exception();
  broken_.store(true, std::memory_order_release);
  gc_.safepoint.for_each_thread(
      [](MutatorState& thread) { thread.interrupt(MutatorState::kEveryPoll); });
}

void Cycles::throw_if_broken() const {
  if (broken()) std::rethrow_exception(failure_);
}

}  // namespace heapling::core
