// work_queue.h: the work of one concurrent phase, open to any number of threads.
//
// A phase starts with numbered tasks (blocks of roots, regions) and packets, and doing either may
// make more packets.
//
// Invariant "termination": a thread holds a phase's work only between enter() and leave(), or in a
// mutator's buffer. So a queue that is drained in a pause, after the mutators' buffers have been
// added, is done, and nothing can start it again.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "heapling/gc/concurrent/work.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

// So many tasks of one kind, such as one for each region.
struct Tasks {
  std::size_t count = 0;
  std::function<void(std::size_t, Tracer&)> run;
};

class WorkQueue {
 public:
  struct Task {
    const Tasks* tasks;
    std::size_t index;
    bool first;  // of its phase
  };

  explicit WorkQueue(Scheduler& scheduler) : scheduler_(scheduler), lock_(scheduler) {}

  void open(std::initializer_list<Tasks> tasks);
  // Empties `packet` into the queue, to be done last. If it is a mutator's, it names what that
  // mutator is busy with, and a worker that went there at once would only get in its way.
  void add(Packet& packet);
  void add(PacketList& packets);

  // Fails if there is nothing to do. Otherwise the phase cannot end before leave().
  bool enter();
  // Each gives the next thing to do, if there is one. `stack` must be empty.
  bool take(Packet& stack);
  std::optional<Task> claim_task();
  // Passes on the older half of a stack that is long, or that others may be waiting for.
  void share(Packet& stack);
  // Takes back what is left. Returns whether that drained the queue.
  bool leave(Packet& stack);

  // A hint, so relaxed: enter() decides under the lock.
  bool has_work() const { return has_work_.load(std::memory_order_relaxed); }
  bool drained();

 private:
  void update_hint();

  Scheduler& scheduler_;
  Lock lock_;
  PacketList packets_;
  std::vector<Tasks> tasks_;
  std::size_t next_task_ = 0;
  std::size_t task_count_ = 0;
  unsigned inside_ = 0;
  std::atomic<bool> has_work_{false};
};

}  // namespace heapling::core
