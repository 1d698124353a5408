#include "heapling/gc/assists.h"

#include <algorithm>
#include <limits>

#include "heapling/gc/collector.h"
#include "heapling/heuristics/pacer.h"

namespace heapling::core {
namespace {

Bytes stride(const Settings& settings) { return std::min(64_KiB, settings.region_size / 4); }

}  // namespace

Bytes Assists::next_check(const MutatorState& thread) const {
  if (!gc_.cycles.young().running() && !gc_.cycles.major().running()) {
    return {std::numeric_limits<std::uint64_t>::max()};
  }
  return thread.checked_position + stride(gc_.settings);
}

void Assists::pace(MutatorState& thread) {
  const Bytes allocated = thread.tlab.position() - thread.checked_position;
  if (allocated < stride(gc_.settings) / 2) return;
  thread.checked_position = thread.tlab.position();
  Mutators::publish(thread);
  gc_.scheduler.step(cost::kByteAllocated, allocated);
  if (!gc_.workers.has_work() || !allowed()) {
    gc_.workers.enlist();
    return;
  }

  const Seconds slice = gc_.settings.assist_slice;
  const Seconds elapsed = std::min(gc_.scheduler.now() - thread.checked_time, slice);
  thread.debt += std::max(owed_to(gc_.cycles.young(), allocated, elapsed),
                          owed_to(gc_.cycles.major(), allocated, elapsed));
  while (thread.debt >= slice / 2) {
    const SliceDone done = assist(thread, std::min(thread.debt, slice));
    thread.debt = done ? thread.debt - done.took : Seconds{};
    gc_.mutators.poll(thread);
  }
  gc_.workers.enlist();
  thread.checked_time = gc_.scheduler.now();
}

Seconds Assists::owed_to(const Cycle& cycle, Bytes allocated, Seconds elapsed) const {
  if (!cycle.job.has_work()) return {};
  return assist_owed({.expected_work = cycle.expected_work,
                      .work_done = cycle.paced_work(),
                      .runway = cycle.runway,
                      .runway_left = gc_.regulator.runway(cycle),
                      .workers_running = gc_.workers.have_a_processor()},
                     allocated, elapsed)
      .time;
}

bool Assists::help_while_waiting(MutatorState& thread) {
  // While a test steps the cycle no worker runs, so there is no one else.
  if (!gc_.settings.assists && !gc_.cycles.stepping()) return false;
  if (gc_.safepoint.unblocked() <= gc_.host.cpus) {
    gc_.scheduler.spin_until([&] { return gc_.workers.has_work() || thread.pause_requested(); });
  }
  return thread.pause_requested() || assist(thread, gc_.settings.assist_slice);
}

bool Assists::finish_if_small(MutatorState& thread) {
  const Cycle& cycle = gc_.cycles.young().running() ? gc_.cycles.young() : gc_.cycles.major();
  const Seconds small = gc_.settings.assist_slice / 2;
  if (!allowed() || !cycle.running() || gc_.settings.gc_threads != 0) return false;
  return cycle.expected_work - cycle.paced_work() < small && assist(thread, small);
}

bool Assists::allowed() const { return gc_.settings.assists && !gc_.cycles.stepping(); }

SliceDone Assists::assist(MutatorState& thread, Seconds length) {
  const SliceDone slice = gc_.workers.work(thread.tracer, {.length = length, .mutator = &thread});
  thread.totals.assisting += slice.busy;
  if (slice.entered) gc_.workers.dismiss();
  if (slice.pause_may_be_due) gc_.safepoint.poke();
  return slice;
}

}  // namespace heapling::core
