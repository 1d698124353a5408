#include "heapling/gc/concurrent/regulator/assists.h"

#include <algorithm>
#include <limits>

#include "heapling/gc/concurrent/thread_state.h"
#include "heapling/heuristics/pacer.h"

namespace heapling::core {
namespace {

Bytes stride(const Settings& settings) { return std::min(64_KiB, settings.region_size / 4); }

}  // namespace

Assists::Assists(const Settings& settings, Scheduler& scheduler, Safepoint& safepoint,
                 Mutators& mutators, Requests& requests, ConcurrentWork& work, Workers& workers,
                 const Regulator& regulator, Committer& committer)
    : settings_(settings),
      cpus_(host_for(settings).cpus),
      scheduler_(scheduler),
      safepoint_(safepoint),
      mutators_(mutators),
      requests_(requests),
      work_(work),
      cycles_(work.cycles),
      workers_(workers),
      regulator_(regulator),
      committer_(committer) {}

void Assists::commit_ahead(MutatorState& thread, Words request) {
  const auto commit = [&](std::span<std::byte> memory) {
    if (memory.empty()) return false;
    workers_.in_kernel.fetch_add(1, kRelaxed);
    mutators_.block(thread);
    committer_.commit(memory);
    mutators_.unblock(thread);
    workers_.in_kernel.fetch_sub(1, kRelaxed);
    return true;
  };
  while (commit(committer_.missing())) {
  }
  commit(committer_.missing_for(request));
}

Bytes Assists::next_check(const MutatorState& thread) const {
  if (!cycles_.young.running() && !cycles_.major.running()) {
    return {std::numeric_limits<std::uint64_t>::max()};
  }
  return ThreadState::of(thread).checked_position + stride(settings_);
}

void Assists::pace(MutatorState& thread, Bytes request) {
  ThreadState& pacing = ThreadState::of(thread);
  const Bytes allocated = thread.tlab.position() - pacing.checked_position;
  if (allocated < stride(settings_) / 2) return;
  pacing.checked_position = thread.tlab.position();
  Mutators::publish(thread);
  scheduler_.step(cost::kByteAllocated, allocated);
  if (must_wait()) mutators_.stall(thread, request, [&] { return !must_wait(); });
  if (!workers_.has_work() || !allowed()) {
    workers_.enlist();
    return;
  }

  const Seconds slice = settings_.assist_slice;
  const Seconds elapsed = std::min(scheduler_.now() - pacing.checked_time, slice);
  pacing.debt += std::max(owed_to(cycles_.young, allocated, elapsed),
                          owed_to(cycles_.major, allocated, elapsed));
  while (pacing.debt >= slice / 2) {
    const SliceDone done = assist(thread, std::min(pacing.debt, slice));
    pacing.debt = done ? pacing.debt - done.took : Seconds{};
    mutators_.poll(thread);
  }
  workers_.enlist();
  pacing.checked_time = scheduler_.now();
}

// Assists alone cannot hold a heap to its capacity, since a worker may have all the work in hand.
// That may be the last cycle's reset, which holds up the next.
bool Assists::must_wait() const {
  if (!allowed() || !regulator_.is_overdrawn()) return false;
  return cycles_.young.running() || cycles_.major.running() || requests_.has(CycleKind::kYoung) ||
         requests_.has(CycleKind::kMajor);
}

Seconds Assists::owed_to(const Cycle& cycle, Bytes allocated, Seconds elapsed) const {
  if (!cycle.queue.has_work()) return {};
  return assist_owed({.expected_work = cycle.expected_work,
                      .work_done = cycle.paced_work(),
                      .runway = cycle.runway,
                      .runway_left = regulator_.runway(cycle),
                      .workers_running = workers_.have_a_processor()},
                     allocated, elapsed)
      .time;
}

bool Assists::help_while_waiting(MutatorState& thread) {
  // While a test steps the cycle no worker runs, so there is no one else.
  if (!settings_.assists && !requests_.stepping()) return false;
  if (safepoint_.unblocked() + safepoint_.awaiting() <= cpus_) {
    scheduler_.spin_until([&] { return workers_.has_work() || thread.pause_requested(); });
  }
  return thread.pause_requested() || assist(thread, settings_.assist_slice);
}

bool Assists::finish_if_small(MutatorState& thread) {
  const Cycle& cycle = cycles_.young.running() ? cycles_.young : cycles_.major;
  const Seconds small = settings_.assist_slice / 2;
  if (!allowed() || !cycle.running() || settings_.gc_threads != 0) return false;
  return cycle.expected_work - cycle.paced_work() < small && assist(thread, small);
}

bool Assists::allowed() const { return settings_.assists && !requests_.stepping(); }

SliceDone Assists::assist(MutatorState& thread, Seconds length) {
  const SliceDone slice = work_.work(tracer_of(thread), {.length = length, .mutator = &thread});
  thread.totals.assisting += slice.busy;
  if (slice.entered) workers_.dismiss();
  if (slice.pause_may_be_due) safepoint_.poke();
  return slice;
}

}  // namespace heapling::core
