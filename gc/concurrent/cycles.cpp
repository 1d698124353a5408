// cycles.cpp: a major cycle from top to bottom, then the other kinds, then which pause comes next.
//
// Each pause ends by giving the work queue the tasks of the concurrent phase that follows. In a
// concurrent cycle, a pause's own work is to visit the active threads and the running ones' local
// roots, and to fill in the state table. Work on every region's record is left to those tasks.
#include "heapling/gc/concurrent/cycles.h"

#include <algorithm>
#include <utility>

#include "heapling/gc/concurrent/compactor.h"
#include "heapling/heuristics/termination.h"

namespace heapling::core {
namespace {

Tasks for_each_region(std::span<Region> regions, bool wanted, auto action) {
  const auto run = [=](std::size_t nth, Tracer& tracer) { action(regions[nth], tracer); };
  return {wanted ? regions.size() : 0, run};
}

Tasks once(bool wanted, auto action) {
  return {wanted ? 1U : 0U, [=](std::size_t, Tracer&) { action(); }};
}

}  // namespace

// A major cycle.

// With every region old the snapshot is all there is, and whatever comes later is live.
Phase Cycles::init_mark(CycleKind kind, const Decision& cause) {
  check(Check::kBeforeMarking);
  begin(major_, kind, cause);
  flush_remembered();
  promote_young_generation(major_);
  evacuator.retire_old_regions();
  regions.take_snapshot();
  for (MutatorState* thread : safepoint.active()) {
    if (!thread->blocked) statistics.count_roots(root_scanner.mark(*thread->stack, tracer_));
  }

  enter(major_, Phase::kMark);
  major_.queue.open({root_scanner.mark_stacks(), root_scanner.mark_globals()});
  major_.queue.add(tracer_.marking);
  return Phase::kInitMark;
}

// If the mutators' buffers still held work, marking goes on and this comes again.
Phase Cycles::final_mark() {
  if (!tracing_ended(major_)) return Phase::kFinalMark;
  check(Check::kAfterMarking);

  enter(major_, Phase::kSelect);
  // Whoever counts the last region chooses among them all.
  uncounted_.store(regions.reached().size(), kRelaxed);
  const auto count = [this](Region& region, Tracer&) {
    if (region.heads(state::kSnapshot)) marker.count_live(region);
    // Pairing "uncounted": each releases its count to the last.
    const bool last = uncounted_.fetch_sub(1, std::memory_order_acq_rel) == 1;
    if (last) regulator.choose_regions(major_.record);
  };
  major_.queue.open({root_scanner.clear_unmarked_weak_handles(),
                     for_each_region(regions.reached(), true, count)});
  return Phase::kFinalMark;
}

// Frees the regions that are all garbage, and lists the holes in those that stay. Then it is a
// flip, unless no region was chosen for evacuation.
Phase Cycles::after_select() {
  CycleEnded& record = major_.record;
  leave_phase(major_);
  major_.measure(statistics.pause().start, regions);
  const Bytes free_before = regions.free();
  for_each_free_list([&](FreeLists& lists) { holes.forget(lists); });
  record.reused = holes.list();
  record.marked = marker.finish() - record.reused;
  record.immediate_garbage = regions.free() - free_before;
  const Regulator::Choice& choice = regulator.take_choice();
  if (record.kind == CycleKind::kFull) {
    record.copied = compact(regions, marker.last_marks(), roots, observer);
  } else if (choice.young_again || !choice.to_evacuate.empty()) {
    if (choice.young_again) evacuator.make_all_young();
    flush_remembered();
    return flip(major_, choice.to_evacuate);
  } else {
    record.abbreviated = true;
  }
  end(major_);
  return Phase::kCleanup;
}

// From here on, young and major cycles are the same.
Phase Cycles::flip(Cycle& cycle, const BoundsList& old_regions) {
  const bool major = &cycle == &major_;
  check(major ? Check::kAtRest : Check::kBeforeYoungFlip);
  retire_tlabs(cycle);
  regulator.flipping(cycle);
  evacuator.flip(old_regions, cycle.record.tenuring_threshold);
  current.evacuating = &cycle;
  if (major) {
    // Some remembered slots are in objects about to move. The walk finds them all again.
    remembered.drop();
    evacuator.walk_old_regions();
  }
  PacketList slots = remembered.take();
  enter(cycle, Phase::kEvacuate);
  for (MutatorState* thread : safepoint.active()) {
    if (!thread->blocked) statistics.count_roots(root_scanner.forward(*thread->stack, tracer_));
  }

  const auto walk = [](const Region& region, Tracer& tracer) {
    if (!region.heads(state::kSource) || region.heads(state::kCollectionSet)) return;
    tracer.evacuating.push_back(Work::of(Object{region.begin}));
  };
  cycle.queue.open({once(true, [this] { evacuator.measure_collection_set(); }),
                    root_scanner.forward_stacks(!major), root_scanner.forward_globals(!major),
                    for_each_region(regions.reached(), major, walk)});
  cycle.queue.add(slots);
  cycle.queue.add(tracer_.evacuating);
  return Phase::kFlip;
}

// Like Final Mark, it may come more than once. With no weak handles to visit it is the cleanup too.
Phase Cycles::final_evacuate(Cycle& cycle) {
  if (!tracing_ended(cycle)) return Phase::kFinalEvacuate;
  for_each_tracer([&](Tracer& tracer) { evacuator.retire_buffers(tracer); });
  check(Check::kAfterEvacuation);
  const Tasks weak_handles = root_scanner.forward_weak_handles(&cycle == &young_);
  if (weak_handles.count == 0) return cleanup(cycle);

  enter(cycle, Phase::kForwardWeak);
  cycle.queue.open({weak_handles});
  return Phase::kFinalEvacuate;
}

// A pause, although nothing points into the set: a weak read may be looking at a header in it.
Phase Cycles::cleanup(Cycle& cycle) {
  leave_phase(cycle);
  const Survival survival = evacuator.finish();
  cycle.record.copied = survival.copied;
  cycle.record.promoted += survival.promoted;
  cycle.record.failed_regions = evacuator.failed().size();
  regulator.evacuated(cycle, survival);
  end(cycle);
  return Phase::kCleanup;
}

// Every cycle ends here, whichever way it went. So none can forget to teach the policy.
void Cycles::end(Cycle& cycle) {
  CycleEnded& record = cycle.record;
  check(Check::kAtRest);
  cycle.measure_what_is_left(regions, regulator.allocating_old());
  record.work = cycle.work();
  record.during_marking = record.kind == CycleKind::kYoung && major_.running();
  if (&cycle == &major_) statistics.set_live(record.marked);
  regulator.cycle_ended(cycle);
  remembered.fit(regulator.capacity());
  failures.cycle_ended(record, waiters.any());
  waiters.cycle_ended(record);
  statistics.end_cycle(record);

  enter(cycle, Phase::kReset);
  const bool major = &cycle == &major_;
  const auto repair = [this](std::size_t nth, Tracer&) { evacuator.repair_failed(nth); };
  const auto clear_marks = [this](std::size_t nth, Tracer&) { marker.clear_marks(nth); };
  cycle.queue.open({{record.failed_regions, repair},
                    {major ? marker.stale() : 0, clear_marks},
                    once(remembered.has_dropped(), [this] { remembered.free_dropped(); }),
                    once(major, [this] { committer.uncommit_marks(marker); }),
                    once(major, [this] { roots.trim(); })});
}

// The other kinds of cycle.

// Copies the young generation, unless that would be in vain or is impossible.
Phase Cycles::start_young() {
  flush_remembered();
  const bool switching = regulator.wants_wholesale() || regulator.allocating_old();
  const Decision cause = requests.take(CycleKind::kYoung);
  if (!remembered.overflowed() && (!switching || cause.rule == Rule::kExplicit)) {
    begin(young_, CycleKind::kYoung, cause);
    regions.set_guarded(true);
    return flip(young_, {});
  }
  begin(young_, CycleKind::kPromotion, cause);
  promote_young_generation(young_);
  regulator.choose_generation();
  if (!regulator.allocating_old()) regions.set_guarded(true);
  end(young_);
  return Phase::kRelabel;
}

Phase Cycles::degenerate(Cycle& cycle) {
  statistics.pause().degenerated_from = cycle.running() ? cycle.phase : Phase::kInitMark;
  for (Cycle* each : {&young_, &major_}) {
    if (!each->running()) finish_while_stopped(*each);  // its reset
  }
  failures.world_stopped(waiters.any());
  if (!cycle.running()) {
    const bool triggered = requests.has(CycleKind::kMajor);
    init_mark(CycleKind::kMajor,
              requests.take(triggered ? CycleKind::kMajor : CycleKind::kDegenerated));
  }
  cycle.record.degenerated = true;
  finish_while_stopped(cycle);
  if (!major_.running()) requests.take(CycleKind::kDegenerated);
  return Phase::kDegenerated;
}

Phase Cycles::collect_fully() {
  // Their resets, so that no region is left unrepaired and no mark is left over.
  finish_while_stopped(young_);
  finish_while_stopped(major_);
  requests.take(CycleKind::kYoung);
  requests.take(CycleKind::kMajor);
  failures.world_stopped(waiters.any());
  init_mark(CycleKind::kFull, requests.take(CycleKind::kFull));
  finish_while_stopped(major_);
  // It has passed through phases too, and a failure injected there needs no other answer.
  requests.take(CycleKind::kDegenerated);
  requests.drop_unless_explicit(CycleKind::kFull);
  return Phase::kFull;
}

void Cycles::finish_while_stopped(Cycle& cycle) {
  while (drain(cycle, kForever) && cycle.running()) advance(cycle);
}

// Does the work of a concurrent phase inside the pause. Returns whether all of it is done.
bool Cycles::drain(Cycle& cycle, Seconds deadline) {
  for (Seconds now{}; !cycle.queue.drained() && (now = scheduler.now()) < deadline;) {
    if (deadline == kForever) workers.enlist_for_pause();
    const Seconds length = std::min(settings.assist_slice, deadline - now);
    const SliceDone slice = work.work_on(cycle, tracer_, {.length = length});
    in_slices_ += slice.busy;
    breakdown.throw_if_broken();
    if (!slice) deadline == kForever ? scheduler.yield() : scheduler.relax();
  }
  return cycle.queue.drained();
}

// Which pause comes next.

bool Cycles::pause_due() {
  next_ = next_pause();
  return next_.has_value();
}

std::optional<Cycles::Pause> Cycles::next_pause() {
  const bool full = requests.wants(CycleKind::kFull);
  if (full && !young_.running() && !major_.running()) return Pause::kFull;
  if (full || requests.wants(CycleKind::kDegenerated)) return Pause::kDegenerate;

  if (!young_.queue.drained()) return {};
  if (young_.running()) return Pause::kAdvance;
  if (major_.queue.drained()) {
    if (major_.running()) return Pause::kAdvance;
    if (requests.wants(CycleKind::kMajor)) return Pause::kStartMajor;
  } else if (major_.phase != Phase::kMark) {
    return {};
  }
  if (requests.wants(CycleKind::kYoung)) return Pause::kStartYoung;
  return {};
}

Phase Cycles::run_pause(Seconds requested, const MutatorState* runner) {
  statistics.begin_pause(requested, MutatorState::number_of(runner), regions.usage(),
                         next_ >= Pause::kDegenerate);
  Cycle& cycle = next_ == Pause::kStartYoung || young_.running() ? young_ : major_;
  in_slices_ = {};
  Phase& name = statistics.pause().phase;
  if (next_ == Pause::kStartYoung) name = start_young();
  if (next_ == Pause::kStartMajor) {
    name = init_mark(CycleKind::kMajor, requests.take(CycleKind::kMajor));
  }
  if (next_ == Pause::kAdvance) name = advance(cycle);
  if (next_ == Pause::kDegenerate) name = degenerate(cycle);
  if (next_ == Pause::kFull) name = collect_fully();

  statistics.pause().after = regions.usage();
  waiters.serve();
  cycle.add_work(statistics.end_pause(cycle.record, in_slices_));
  if (observer != nullptr) observer->fails_in(name);
  return name;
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

// What the pauses have in common.

void Cycles::begin(Cycle& cycle, CycleKind kind, const Decision& cause) {
  cycle.record = statistics.begin_cycle(kind, cause);
  cycle.measure(cycle.record.start, regions);
  cycle.work_seconds.store(0, std::memory_order_relaxed);
  regulator.cycle_started(cycle);
}

void Cycles::enter(Cycle& cycle, Phase phase) {
  leave_phase(cycle);
  cycle.phase = phase;
  cycle.attempts = 0;
  cycle.phase_start = scheduler.now();
  if (observer != nullptr) observer->phase_began(phase, cycle.record);
}

// A phase that ran inside a degenerated or full pause is part of that pause.
void Cycles::leave_phase(Cycle& cycle) {
  const Seconds stopped = statistics.stopped_at();
  if (cycle.running() && cycle.phase_start < stopped) events.post(cycle.phase_until(stopped));
  cycle.phase_start = kForever;
  cycle.record.roots += root_scanner.take_count();
}

void Cycles::promote_young_generation(Cycle& cycle) {
  retire_tlabs(cycle);
  cycle.record.promoted = regions.usage().young;
  regions.promote_young();
  remembered.drop();
  regulator.eden_emptied(cycle.record.promoted);
}

void Cycles::retire_tlabs(const Cycle& cycle) {
  mutator_regions.retire(safepoint.active());
  allocator.retire_tlabs(cycle.record.cycle);
  for (MutatorState* thread : safepoint.active()) {
    if (thread->blocked) take_buffers(tracer_of(*thread));
  }
}

// A logged reference that left with its thread would be an object lost.
void Cycles::take_buffers(Tracer& tracer) {
  major_.queue.add(tracer.marking);
  current.evacuating->queue.add(tracer.evacuating);
  remembered.flush(tracer);
  evacuator.retire_buffers(tracer);
  holes.hand_on(tracer.holes);
  tracer = {};
}

void Cycles::flush_remembered() {
  for_each_tracer([&](Tracer& tracer) { remembered.flush(tracer); });
}

// Mutators can go on making a little more work for ever, as by reading weak handles. So each pause
// that has to come again does more of that work itself, while they cannot.
bool Cycles::tracing_ended(Cycle& cycle) {
  for (MutatorState* thread : safepoint.active()) {
    Tracer& tracer = tracer_of(*thread);
    if (cycle.phase == Phase::kMark) marker.make_grey(tracer.marking);
    cycle.queue.add(cycle.phase == Phase::kMark ? tracer.marking : tracer.evacuating);
  }
  return drain(cycle, scheduler.now() + tracing_in_pause(cycle.attempts++));
}

void Cycles::check(Check check) {
  if (observer != nullptr) observer->check(check);
}

}  // namespace heapling::core
