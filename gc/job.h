// job.h: the work of one concurrent phase, open to any number of threads.
//
// A job starts as numbered chores (blocks of roots, regions) and packets, and doing either may
// make more packets.
//
// Invariant "termination": a thread holds a job's work only between enter() and leave(), or in a
// mutator's buffer. So a job that is drained in a pause, after the mutators' buffers have been
// added, is done, and nothing can start it again.
#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <vector>

#include "heapling/gc/work.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

class Job {
 public:
  explicit Job(Scheduler& scheduler) : scheduler_(scheduler), lock_(scheduler) {}

  void open(std::size_t chores);
  // Empties `packet` into the job, to be done last. If it is a mutator's, it names what that
  // mutator is busy with, and a worker that went there at once would only get in its way.
  void add(Packet& packet);
  void add(PacketList packets);

  // Fails if there is nothing to do. Otherwise the phase cannot end before leave().
  bool enter();
  // Each gives the next thing to do, if there is one. `stack` must be empty.
  bool take(Packet& stack);
  std::optional<std::size_t> claim_chore();
  // Passes on the older half of a stack that is long, or that others may be waiting for.
  void share(Packet& stack);
  // Takes back what is left. Returns whether that drained the job.
  bool leave(Packet& stack);

  // A hint, so relaxed: enter() decides under the lock.
  bool has_work() const { return has_work_.load(std::memory_order_relaxed); }
  bool drained();

 private:
  void update_hint();

  Scheduler& scheduler_;
  Lock lock_;
  PacketList packets_;
  std::size_t next_chore_ = 0;
  std::size_t chores_ = 0;
  unsigned inside_ = 0;
  std::atomic<bool> has_work_{false};
};

}  // namespace heapling::core
