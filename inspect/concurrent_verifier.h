// concurrent_verifier.h: checks the concurrent collector's invariants, by walking the whole heap.
//
// Each check comes before the step that relies on it. So when one fails nothing has been freed or
// overwritten yet, and the heap can still be described.
//
//   always              "parsable", "accounting", "no dangling references", "to-space"
//   before marking      "clean bitmap"
//   after marking       "snapshot"
//   before a young flip "remembered"
#pragma once

#include <vector>

#include "heapling/gc/concurrent/concurrent_collector.h"
#include "heapling/inspect/reachability.h"
#include "heapling/inspect/violation.h"

namespace heapling::core {

class ConcurrentVerifier {
 public:
  ConcurrentVerifier(ConcurrentCollector& collector, Roots& roots, const Safepoint& safepoint)
      : gc_(collector), roots_(roots), safepoint_(safepoint), starts_(collector.memory()) {}

  // In a pause. Throws Violation.
  void verify(Check check);

 private:
  void check_regions(Check check);
  void check_holes();
  void check_objects(const Region& region, Check check);
  void check_reference(const Reference& reference, Check check) const;

  ConcurrentCollector& gc_;
  Roots& roots_;
  const Safepoint& safepoint_;
  MarkBitmap starts_;
  std::vector<Work> remembered_;
  std::vector<Range> parsed_;  // where starts_ has bits
};

}  // namespace heapling::core
