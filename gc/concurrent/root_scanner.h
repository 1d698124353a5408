// root_scanner.h: marks or forwards the roots, once for each phase.
//
// Invariant "scanned roots": the local roots of running code have been marked and forwarded for
// the phases under way. A pause scans the running threads. A parked fiber or a blocked thread is
// scanned by a worker or, if it resumes first, by itself. So no pause grows with their number.
//
// A young cycle scans only the stacks and handles that are dirty (threads/block_table.h), and
// leaves dirty those that still refer to the young generation.
#pragma once

#include "heapling/gc/concurrent/evacuator.h"
#include "heapling/gc/concurrent/marker.h"
#include "heapling/gc/concurrent/work_queue.h"
#include "heapling/threads/roots.h"

namespace heapling::core {

class RootScanner {
 public:
  RootScanner(Scheduler& scheduler, Roots& roots, const Marker& marker, Evacuator& evacuator)
      : scheduler_(scheduler), roots_(roots), marker_(marker), evacuator_(evacuator) {}

  // Each returns how many roots it visited: none if the stack has been scanned already.
  std::size_t mark(RootStack& stack, Tracer& tracer);
  std::size_t forward(RootStack& stack, Tracer& tracer);

  // In a pause: the tasks of the phase that follows.
  Tasks mark_stacks();
  Tasks mark_globals();
  Tasks forward_stacks(bool only_dirty);
  Tasks forward_globals(bool only_dirty);
  // These two are for when tracing has ended.
  Tasks clear_unmarked_weak_handles();
  Tasks forward_weak_handles(bool only_dirty);

  // How many stack slots and handles have been forwarded or cleared since the last call.
  std::size_t take_count() { return count_.exchange(0, kRelaxed); }

 private:
  std::size_t scan(RootStack& stack, std::atomic<std::uint64_t>& claim, std::uint64_t epoch,
                   auto visit);
  Tasks update(HandleTable& table, bool only_dirty, auto new_target);

  Scheduler& scheduler_;
  Roots& roots_;
  const Marker& marker_;
  Evacuator& evacuator_;
  std::atomic<std::size_t> count_{0};  // read in a pause, so relaxed
};

}  // namespace heapling::core
