#include "heapling/gc/concurrent/concurrent_work.h"

#include <utility>

#include "heapling/gc/concurrent/speed/prefetch.h"

namespace heapling::core {

// Young cycles come first, since they free memory soonest. But marking has every fourth slice, or
// an endless run of them would starve it until the old generation was full.
SliceDone ConcurrentWork::work(Tracer& tracer, const Slice& slice) {
  if (breakdown.broken()) return {};
  Cycle* first = &cycles.young;
  Cycle* second = &cycles.major;
  if (turn.fetch_add(1, std::memory_order_relaxed) % 4 == 0) std::swap(first, second);
  const SliceDone done = work_on(*first, tracer, slice);
  return done ? done : work_on(*second, tracer, slice);
}

SliceDone ConcurrentWork::work_on(Cycle& cycle, Tracer& tracer, const Slice& slice) try {
  WorkQueue& queue = cycle.queue;
  if (!queue.enter()) return {};
  const Phase phase = cycle.phase.value();
  Packet unused;
  Packet& stack = phase == Phase::kMark       ? tracer.marking
                  : phase == Phase::kEvacuate ? tracer.evacuating
                                              : unused;
  const Seconds start = scheduler.now();
  const Seconds busy_before = scheduler.processor_time();
  Seconds now = start;
  do {
    if (!stack.empty()) {
      phase == Phase::kMark ? marker.trace(tracer) : evacuator.trace(tracer);
      queue.share(stack);
    } else if (queue.take(stack)) {
      if (phase == Phase::kEvacuate) prefetch_slots(stack);
      continue;
    } else if (const std::optional<WorkQueue::Task> task = queue.claim_task()) {
      if (task->first) surveyor.survey(phase);
      task->tasks->run(task->index, tracer);
      scheduler.step();
    } else {
      break;
    }
    now = scheduler.now();
  } while (now == start || (now < start + slice.length &&
                            (slice.mutator == nullptr || !slice.mutator->pause_requested())));

  const Seconds busy = scheduler.processor_time() - busy_before;
  cycle.add_work(busy);
  statistics.count_work(busy);
  const bool injected = observer != nullptr && observer->fails_in(phase);
  // No pause ends this phase, so its last thread reports it; unless a pause contains it.
  const bool trailing = phase == Phase::kReset && cycle.record.outcome() < CycleKind::kDegenerated;
  const PhaseEnded so_far = cycle.phase_until(now);
  const bool drained = queue.leave(stack);
  if (drained && trailing) events.post(so_far);
  return {true, drained || injected, now - start, busy};
} catch (...) {
  // Work has been lost, for want of native memory. The program's threads get the exception.
  breakdown.break_down();
  return {};
}

}  // namespace heapling::core
