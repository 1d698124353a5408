#include "heapling/gc/phases.h"

#include "heapling/gc/collector.h"

namespace heapling::core {
namespace {

// Calls `visit(count, chore)` for each kind of chore in the phase: count() says how many there are,
// and chore(i, tracer) does one.
template <class Visitor>
void for_each_kind_of_chore(Collector& gc, const Cycle& cycle, Visitor visit) {
  const auto each_entry = [&](auto& table, auto chore) {
    visit([&] { return table.blocks(); },
          [&](std::size_t block, Tracer& tracer) {
            for (auto& entry : table.block(block)) chore(entry, tracer);
          });
  };
  const auto each_region = [&](const RegionList& regions, auto chore) {
    visit([&] { return regions.size(); },
          [&](std::size_t index, Tracer& tracer) { chore(*regions[index], tracer); });
  };
  // By a swap, since a mutator may have released the handle or given it another target.
  const auto each_weak = [&](auto survivor) {
    each_entry(gc.roots.weaks, [&](std::uint32_t& handle, Tracer&) {
      const Object target = ReferenceSlot{&handle}.target();
      const Object fresh = survivor(target);
      gc.scheduler.step();
      if (fresh != target) ReferenceSlot{&handle}.heal(target, fresh);
    });
  };

  switch (cycle.phase.value()) {
    case Phase::kMark:
      each_entry(gc.roots.stacks, [&](RootStack& stack, Tracer& t) { gc.roots.mark(stack, t); });
      each_entry(gc.roots.globals, [](std::uint32_t& handle, Tracer& tracer) {
        Marker::shade(ReferenceSlot{&handle}.target(), tracer);
      });
      break;
    case Phase::kSelect:
      each_weak([&](Object target) { return gc.marker.is_unmarked(target) ? Object{} : target; });
      visit([&] { return cycle.record.kind == CycleKind::kMajor ? 1U : 0U; },
            [&](std::size_t, Tracer&) { gc.regulator.choose_regions(); });
      break;
    case Phase::kEvacuate:
      each_entry(gc.roots.stacks, [&](RootStack& stack, Tracer& t) { gc.roots.forward(stack, t); });
      each_entry(gc.roots.globals, [](std::uint32_t& handle, Tracer& tracer) {
        const ReferenceSlot slot{&handle};
        if ((slot.target().state() & state::kCollectionSet) == 0) return;
        tracer.evacuating.push_back(Work::of(slot));
      });
      each_region(gc.evacuator.sources(), [](const Region& region, Tracer& tracer) {
        tracer.evacuating.push_back(Work::of(Object{region.begin}));
      });
      break;
    case Phase::kForwardWeak:
      each_weak(Evacuator::survivor);
      break;
    default:
      if (cycle.record.failed_regions != 0) {
        each_region(gc.evacuator.failed(),
                    [](Region& failed, Tracer&) { Evacuator::repair(failed); });
      }
      if (cycle.record.kind == CycleKind::kMajor) {
        visit([&] { return gc.marker.snapshot().size(); },
              [&](std::size_t index, Tracer&) {
                gc.bitmap.clear(gc.marker.snapshot()[index]->begin, gc.regions.region_words());
              });
      }
  }
}

void do_chore(Collector& gc, const Cycle& cycle, std::size_t number, Tracer& tracer) {
  std::size_t kind = 0;
  for_each_kind_of_chore(gc, cycle, [&](auto /*count*/, auto chore) {
    if (number < cycle.chores.at(kind)) chore(number, tracer);
    number -= cycle.chores.at(kind++);  // wraps round once the chore is done
  });
  gc.scheduler.step();
}

}  // namespace

// The counts are kept, because the handle tables go on growing.
std::size_t count_chores(Collector& gc, Cycle& cycle) {
  std::size_t kind = 0;
  std::size_t total = 0;
  for_each_kind_of_chore(
      gc, cycle, [&](auto count, auto /*chore*/) { total += cycle.chores.at(kind++) = count(); });
  return total;
}

SliceDone work_on(Collector& gc, Cycle& cycle, Tracer& tracer, const Slice& slice) noexcept {
  Job& job = cycle.job;
  if (!job.enter()) return {};
  const Phase phase = cycle.phase.value();
  Packet unused;
  Packet& stack = phase == Phase::kMark       ? tracer.marking
                  : phase == Phase::kEvacuate ? tracer.evacuating
                                              : unused;
  const Seconds start = gc.scheduler.now();
  const Seconds busy_before = gc.scheduler.processor_time();
  Seconds now = start;
  do {
    if (!stack.empty()) {
      phase == Phase::kMark ? gc.marker.trace(tracer) : gc.evacuator.trace(tracer);
      job.share(stack);
    } else if (job.take(stack)) {
      if (phase == Phase::kEvacuate) Evacuator::prefetch(stack);
      continue;
    } else if (const std::optional<std::size_t> chore = job.claim_chore()) {
      if (*chore == 0) gc.surveyor.survey(gc, phase);
      do_chore(gc, cycle, *chore, tracer);
    } else {
      break;
    }
    now = gc.scheduler.now();
  } while (now == start || (now < start + slice.length &&
                            (slice.mutator == nullptr || !slice.mutator->pause_requested())));

  const Seconds busy = gc.scheduler.processor_time() - busy_before;
  cycle.add_work(busy);
  gc.cycles.ledger().count_work(busy);
  const bool injected = gc.inject_faults(phase);
  // No pause ends this phase, so its last thread reports it; unless a pause contains it.
  const bool trailing =
      phase == Phase::kReset && !cycle.record.degenerated && cycle.record.kind != CycleKind::kFull;
  const PhaseEnded so_far = Ledger::phase_until(cycle, now);
  const bool drained = job.leave(stack);
  if (drained && trailing) gc.events.post(so_far);
  return {
      .entered = true, .pause_may_be_due = drained || injected, .took = now - start, .busy = busy};
}

}  // namespace heapling::core
