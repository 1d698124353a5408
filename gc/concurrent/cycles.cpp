// cycles.cpp: a major cycle from top to bottom, then the other kinds, then which pause comes next.
//
// Each pause ends by giving the work queue the tasks of the concurrent phase that follows. In a
// concurrent cycle, a pause's own work grows only with the threads, the running ones' local roots,
// and the number of regions.
#include "heapling/gc/concurrent/cycles.h"

#include <utility>

#include "heapling/gc/concurrent/compactor.h"

namespace heapling::core {
namespace {

// A task for each block of the table. The count is taken now, since the table goes on growing.
template <class Entry>
Tasks for_each_entry(BlockTable<Entry>& table, auto action) {
  return {table.blocks(), [&table, action](std::size_t block, Tracer& tracer) {
            for (Entry& entry : table.block(block)) action(entry, tracer);
          }};
}

Tasks for_each_region(const RegionList& regions, bool wanted, auto action) {
  const auto run = [&regions, action](std::size_t nth, Tracer& it) { action(*regions[nth], it); };
  return {wanted ? regions.size() : 0, run};
}

// By a swap, since a mutator may have released the handle or given it another target.
Tasks update_weak_handles(HandleTable& handles, Scheduler& scheduler, auto survivor) {
  return for_each_entry(handles, [&scheduler, survivor](std::uint32_t& handle, Tracer&) {
    const Object target = ReferenceSlot{&handle}.target();
    const Object fresh = survivor(target);
    scheduler.step();
    if (fresh != target) ReferenceSlot{&handle}.heal(target, fresh);
  });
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
  regions.set_guarded(true);
  marker.start();
  for (MutatorState* thread : safepoint.threads()) {
    if (!thread->blocked) statistics.count_roots(root_scanner.mark(*thread->stack, tracer_));
  }

  enter(major_, Phase::kMark);
  const auto mark_stack = [this](RootStack& stack, Tracer& t) { root_scanner.mark(stack, t); };
  const auto mark_global = [](std::uint32_t& handle, Tracer& tracer) {
    Marker::shade(ReferenceSlot{&handle}.target(), tracer);
  };
  major_.queue.open(
      {for_each_entry(roots.stacks, mark_stack), for_each_entry(roots.globals, mark_global)});
  major_.queue.add(tracer_.marking);
  return Phase::kInitMark;
}

// It never traces. If the mutators' buffers still held work, marking goes on and this comes again.
Phase Cycles::final_mark() {
  if (!tracing_ended(major_)) return Phase::kFinalMark;
  check(Check::kAfterMarking);

  enter(major_, Phase::kSelect);
  const auto survivor = [this](Object it) { return marker.is_unmarked(it) ? Object{} : it; };
  // Whoever counts the last region chooses among them all.
  uncounted_.store(marker.snapshot().size(), kRelaxed);
  const auto count = [this](Region& region, Tracer&) {
    marker.count_live(region);
    // Pairing "uncounted": each releases its count to the last.
    const bool last = uncounted_.fetch_sub(1, std::memory_order_acq_rel) == 1;
    if (last) regulator.choose_regions(marker.snapshot(), major_.record);
  };
  major_.queue.open({update_weak_handles(roots.weaks, scheduler, survivor),
                     for_each_region(marker.snapshot(), true, count)});
  return Phase::kFinalMark;
}

// Frees the regions that are all garbage, and lists the holes in those that stay. Then it is a
// flip, unless no region was chosen for evacuation.
Phase Cycles::after_select() {
  CycleEnded& record = major_.record;
  leave_phase(major_);
  major_.measure(statistics.pause().start, regions);
  const Bytes free_before = regions.free();
  record.marked = marker.finish();
  record.immediate_garbage = regions.free() - free_before;
  const Regulator::Choice choice = regulator.take_choice();
  regions.set_guarded(!regulator.allocating_old() || choice.young_again);
  for_each_free_list([&](FreeLists& lists) { holes.forget(lists); });
  record.reused = holes.list(choice.to_sweep);
  record.marked = record.marked - record.reused;
  if (record.kind == CycleKind::kFull) {
    record.copied = compact(marker.snapshot(), regions, marker.last_marks(), roots, observer);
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
Phase Cycles::flip(Cycle& cycle, const RegionList& old_regions) {
  const bool major = &cycle == &major_;
  check(major ? Check::kAtRest : Check::kBeforeYoungFlip);
  retire_tlabs(cycle);
  regulator.flipping(cycle, old_regions);
  evacuator.flip(old_regions, cycle.record.tenuring_threshold);
  current.evacuating = &cycle;
  PacketList slots = remembered.take();
  if (major) {
    // Some of those slots are in objects about to move. The walk finds them all again.
    slots.clear();
    evacuator.walk_old_regions();
  }
  enter(cycle, Phase::kEvacuate);
  for (MutatorState* thread : safepoint.threads()) {
    if (!thread->blocked) statistics.count_roots(root_scanner.forward(*thread->stack, tracer_));
  }

  const auto forward_stack = [this](RootStack& it, Tracer& t) { root_scanner.forward(it, t); };
  const auto forward_global = [](std::uint32_t& handle, Tracer& tracer) {
    const ReferenceSlot slot{&handle};
    if ((slot.target().state() & state::kCollectionSet) == 0) return;
    tracer.evacuating.push_back(Work::of(slot));
  };
  const auto walk = [](const Region& region, Tracer& tracer) {
    tracer.evacuating.push_back(Work::of(Object{region.begin}));
  };
  cycle.queue.open({for_each_entry(roots.stacks, forward_stack),
                    for_each_entry(roots.globals, forward_global),
                    for_each_region(evacuator.sources(), major, walk)});
  cycle.queue.add(std::move(slots));
  cycle.queue.add(tracer_.evacuating);
  return Phase::kFlip;
}

// Like Final Mark, it may come more than once. With no weak handles it is the cleanup too.
Phase Cycles::final_evacuate(Cycle& cycle) {
  if (!tracing_ended(cycle)) return Phase::kFinalEvacuate;
  for_each_tracer([&](Tracer& tracer) { evacuator.retire_buffers(tracer); });
  check(Check::kAfterEvacuation);
  if (roots.weaks.blocks() == 0) return cleanup(cycle);

  enter(cycle, Phase::kForwardWeak);
  const auto survivor = [](Object object) { return Evacuator::survivor(object); };
  cycle.queue.open({update_weak_handles(roots.weaks, scheduler, survivor)});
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
  const auto repair = [](const Region& region, Tracer&) { Evacuator::repair(region); };
  const auto clear_marks = [this](std::size_t nth, Tracer&) { marker.clear_marks(nth); };
  cycle.queue.open({for_each_region(evacuator.failed(), record.failed_regions != 0, repair),
                    {&cycle == &major_ ? marker.stale() : 0, clear_marks}});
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
  regions.set_guarded(!regulator.allocating_old() || major_.running());
  end(young_);
  return Phase::kRelabel;
}

Phase Cycles::degenerate(Cycle& cycle) {
  statistics.pause().degenerated_from = cycle.running() ? cycle.phase : Phase::kInitMark;
  for (Cycle* each : {&young_, &major_}) {
    if (!each->running()) finish_while_stopped(*each);  // its reset
  }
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
  init_mark(CycleKind::kFull, requests.take(CycleKind::kFull));
  finish_while_stopped(major_);
  // It has passed through phases too, and a failure injected there needs no other answer.
  requests.take(CycleKind::kDegenerated);
  requests.drop_unless_explicit(CycleKind::kFull);
  return Phase::kFull;
}

void Cycles::finish_while_stopped(Cycle& cycle) {
  for (;;) {
    while (!cycle.queue.drained()) {
      workers.enlist_for_pause();
      const SliceDone slice = work.work_on(cycle, tracer_, {.length = settings.assist_slice});
      in_slices_ += slice.busy;
      if (!slice) scheduler.yield();
    }
    if (!cycle.running()) return;
    advance(cycle);
  }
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
  if (&cycle == &major_) failures.cycle_started(waiters.any());
}

void Cycles::enter(Cycle& cycle, Phase phase) {
  leave_phase(cycle);
  cycle.phase = phase;
  cycle.phase_start = scheduler.now();
  if (observer != nullptr) observer->phase_began(phase, cycle.record);
}

// A phase that ran inside a degenerated or full pause is part of that pause.
void Cycles::leave_phase(Cycle& cycle) {
  const Seconds stopped = statistics.stopped_at();
  if (cycle.running() && cycle.phase_start < stopped) events.post(cycle.phase_until(stopped));
  cycle.phase_start = kForever;
}

void Cycles::promote_young_generation(Cycle& cycle) {
  retire_tlabs(cycle);
  cycle.record.promoted = regions.usage().young;
  for (Region* region : std::exchange(regions.young(), {})) regions.relabel(*region, kOldAge);
  remembered.take();
  regulator.eden_emptied(cycle.record.promoted);
}

void Cycles::retire_tlabs(const Cycle& cycle) {
  mutator_regions.retire(safepoint.threads());
  allocator.retire_tlabs(cycle.record.cycle);
}

void Cycles::flush_remembered() {
  for_each_tracer([&](Tracer& tracer) { remembered.flush(tracer); });
}

bool Cycles::tracing_ended(Cycle& cycle) {
  bool all_empty = true;
  for (MutatorState* thread : safepoint.threads()) {
    Tracer& tracer = tracer_of(*thread);
    if (cycle.phase == Phase::kMark) marker.filter(tracer.marking);
    Packet& buffer = cycle.phase == Phase::kMark ? tracer.marking : tracer.evacuating;
    all_empty = all_empty && buffer.empty();
    cycle.queue.add(buffer);
  }
  return all_empty && cycle.queue.drained();
}

void Cycles::check(Check check) {
  if (observer != nullptr) observer->check(check);
}

}  // namespace heapling::core
