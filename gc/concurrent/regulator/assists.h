// assists.h: mutators doing the collector's work.
//
// A thread that outruns the collector marks or copies in short slices as it allocates. So the delay
// is spread thinly over its requests, instead of falling whole on the one that finds the heap
// empty.
#pragma once

#include "heapling/gc/concurrent/regulator/regulator.h"
#include "heapling/threads/mutators.h"

namespace heapling::core {

class Assists {
 public:
  Assists(const Settings& settings, Scheduler& scheduler, Safepoint& safepoint, Mutators& mutators,
          Requests& requests, ConcurrentWork& work, Workers& workers, const Regulator& regulator,
          Committer& committer);

  // A safepoint, in the slow path of allocation: does the work that the thread owes.
  void pace(MutatorState& thread, Bytes request);
  // A safepoint too: keeps the next regions resident (committer.h).
  void commit_ahead(MutatorState& thread, Words request);
  // The position at which pace() next wants a word with the thread.
  Bytes next_check(const MutatorState& thread) const;

  // Each returns whether it found work. Neither is a safepoint.
  bool help_while_waiting(MutatorState& thread);
  // After a pause: a cycle with little left to do is finished sooner than a worker is woken.
  bool finish_if_small(MutatorState& thread);

 private:
  bool allowed() const;
  bool must_wait() const;
  SliceDone assist(MutatorState& thread, Seconds length);
  Seconds owed_to(const Cycle& cycle, Bytes allocated, Seconds elapsed) const;

  const Settings& settings_;
  const unsigned cpus_;
  Scheduler& scheduler_;
  Safepoint& safepoint_;
  Mutators& mutators_;
  Requests& requests_;
  ConcurrentWork& work_;
  const CurrentCycles& cycles_;
  Workers& workers_;
  const Regulator& regulator_;
  Committer& committer_;
};

}  // namespace heapling::core
