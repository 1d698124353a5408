// root_scanner.h: marks or forwards the local roots of one thread or fiber, once for each phase.
//
// Invariant "scanned roots": the local roots of running code have been marked and forwarded for
// the phases under way. A pause scans the running threads. A parked fiber or a blocked thread is
// scanned by a worker or, if it resumes first, by itself. So no pause grows with their number.
#pragma once

#include "heapling/gc/concurrent/evacuator.h"
#include "heapling/gc/concurrent/marker.h"
#include "heapling/threads/roots.h"

namespace heapling::core {

class RootScanner {
 public:
  RootScanner(Scheduler& scheduler, const Marker& marker, Evacuator& evacuator)
      : scheduler_(scheduler), marker_(marker), evacuator_(evacuator) {}

  // Each returns how many roots it visited: none if the stack has been scanned already.
  std::size_t mark(RootStack& stack, Tracer& tracer);
  std::size_t forward(RootStack& stack, Tracer& tracer);

 private:
  template <class Visitor>
  std::size_t scan(RootStack& stack, std::atomic<std::uint64_t>& claim, std::uint64_t epoch,
                   Visitor visit);

  Scheduler& scheduler_;
  const Marker& marker_;
  Evacuator& evacuator_;
};

}  // namespace heapling::core
