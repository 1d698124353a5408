// edges.cpp: what each pause does, in the order of a major cycle.
//
// Invariant "short pauses": in a concurrent cycle, a pause's work grows only with the threads, the
// running ones' local roots, and the number of regions.
#include "heapling/gc/collector.h"
#include "heapling/gc/compactor.h"
#include "heapling/gc/cycles.h"

namespace heapling::core {

// With every region old the snapshot is all there is, and whatever comes later is live.
Phase Cycles::init_mark(CycleKind kind) {
  gc_.verify(Check::kBeforeMarking);
  ledger_.begin(major_, kind);
  flush_remembered();
  promote_young_generation(major_);
  gc_.evacuator.retire_old_areas();
  gc_.regions.set_guarded(true);
  gc_.marker.start();
  for (MutatorState* thread : gc_.safepoint.threads()) {
    if (!thread->blocked) ledger_.count_roots(gc_.roots.mark(*thread->stack, tracer_));
  }
  open(major_, Phase::kMark);
  major_.job.add(tracer_.marking);
  return Phase::kInitMark;
}

Phase Cycles::final_mark() {
  if (tracing_ended(major_)) {
    gc_.verify(Check::kAfterMarking);
    open(major_, Phase::kSelect);
  }
  return Phase::kFinalMark;
}

Phase Cycles::after_select() {
  ledger_.end_phase(major_);
  ledger_.measure(major_);
  major_.record.marked = gc_.marker.finish();
  major_.record.immediate_garbage = major_.record.before.used() - gc_.regions.usage().used();
  gc_.regions.set_guarded(!gc_.allocator.allocating_old());
  if (major_.record.kind == CycleKind::kFull) {
    major_.record.copied =
        compact(gc_.marker.snapshot(), gc_.regions, gc_.bitmap, gc_.roots, gc_.history.get());
    gc_.marker.forget_snapshot();
  } else if (const RegionList& chosen = gc_.regulator.chosen_regions(); !chosen.empty()) {
    flush_remembered();
    return flip(major_, chosen);
  } else {
    major_.record.abbreviated = true;
  }
  end(major_);
  return Phase::kCleanup;
}

// Copies the young generation, unless that would be in vain or is impossible.
Phase Cycles::start_young() {
  flush_remembered();
  const bool switching = gc_.regulator.wants_wholesale() || gc_.allocator.allocating_old();
  const Decision cause = gc_.agenda.take(CycleKind::kYoung);
  if (!gc_.remembered.overflowed() && (!switching || cause.rule == Rule::kExplicit)) {
    ledger_.begin(young_, CycleKind::kYoung, cause);
    gc_.allocator.allocate_old(false);
    gc_.regions.set_guarded(true);
    return flip(young_, {});
  }
  ledger_.begin(young_, CycleKind::kPromotion, cause);
  promote_young_generation(young_);
  const bool wholesale = gc_.regulator.wants_wholesale();  // no longer, if this begins a probe
  gc_.allocator.allocate_old(wholesale);
  gc_.regions.set_guarded(!wholesale || major_.running());
  end(young_);
  return Phase::kRelabel;
}

void Cycles::promote_young_generation(Cycle& cycle) {
  gc_.allocator.retire_tlabs(cycle.record.cycle);
  cycle.record.promoted = gc_.regions.usage().young;
  for (Region* region : std::exchange(gc_.regions.young(), {})) {
    gc_.regions.relabel(*region, kOldAge);
  }
  gc_.remembered.take();
  gc_.regulator.eden_emptied(cycle.record.promoted);
}

Phase Cycles::flip(Cycle& cycle, const RegionList& old_regions) {
  const bool major = &cycle == &major_;
  gc_.verify(major ? Check::kAtRest : Check::kBeforeYoungFlip);
  gc_.allocator.retire_tlabs(cycle.record.cycle);
  gc_.regulator.flipping(cycle, old_regions);
  gc_.evacuator.flip(old_regions, cycle.record.tenuring_threshold);
  evacuating_ = &cycle;
  PacketList remembered = gc_.remembered.take();
  if (major) {
    // Some of those slots are in objects about to move. The walk finds them all again.
    remembered.clear();
    gc_.evacuator.walk_old_regions();
  }
  ledger_.begin_phase(cycle, Phase::kEvacuate);
  for (MutatorState* thread : gc_.safepoint.threads()) {
    if (!thread->blocked) ledger_.count_roots(gc_.roots.forward(*thread->stack, tracer_));
  }
  cycle.job.open(count_chores(gc_, cycle));
  cycle.job.add(std::move(remembered));
  cycle.job.add(tracer_.evacuating);
  return Phase::kFlip;
}

Phase Cycles::final_evacuate(Cycle& cycle) {
  if (!tracing_ended(cycle)) return Phase::kFinalEvacuate;
  gc_.for_each_tracer([&](Tracer& tracer) { gc_.evacuator.retire_buffers(tracer); });
  gc_.evacuator.retire_buffers(tracer_);
  gc_.verify(Check::kAfterEvacuation);
  if (gc_.roots.weaks.blocks() == 0) return cleanup(cycle);
  open(cycle, Phase::kForwardWeak);
  return Phase::kFinalEvacuate;
}

// A pause, although nothing points into the set: a weak read may be looking at a header in it.
Phase Cycles::cleanup(Cycle& cycle) {
  ledger_.end_phase(cycle);
  const Survival survival = gc_.evacuator.finish();
  cycle.record.copied = survival.copied;
  cycle.record.promoted += survival.promoted;
  cycle.record.failed_regions = gc_.evacuator.failed().size();
  gc_.regulator.evacuated(cycle, survival);
  end(cycle);
  return Phase::kCleanup;
}

void Cycles::end(Cycle& cycle) {
  gc_.verify(Check::kAtRest);
  ledger_.end(cycle);
  open(cycle, Phase::kReset);
}

void Cycles::open(Cycle& cycle, Phase phase) {
  ledger_.begin_phase(cycle, phase);
  cycle.job.open(count_chores(gc_, cycle));
}

bool Cycles::tracing_ended(Cycle& cycle) {
  bool all_empty = true;
  for (MutatorState* thread : gc_.safepoint.threads()) {
    if (cycle.phase == Phase::kMark) gc_.marker.filter(thread->tracer.marking);
    Packet& buffer =
        cycle.phase == Phase::kMark ? thread->tracer.marking : thread->tracer.evacuating;
    all_empty = all_empty && buffer.empty();
    cycle.job.add(buffer);
  }
  return all_empty && cycle.job.drained();
}

void Cycles::flush_remembered() {
  gc_.for_each_tracer([&](Tracer& tracer) { gc_.remembered.flush(tracer); });
  gc_.remembered.flush(tracer_);
}

void Cycles::collect_buffers(Tracer& tracer) {
  major_.job.add(tracer.marking);
  evacuating_->job.add(tracer.evacuating);
  gc_.remembered.flush(tracer);
}

}  // namespace heapling::core
