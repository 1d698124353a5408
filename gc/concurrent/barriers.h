// barriers.h: what the concurrent collector does on a barrier's slow path.
//
// The load barrier keeps "to-space" (evacuator.h). Without it, with the collector copying X to X':
//   mutator:  x = A.next            gets X
//   mutator:  x.key = 1             writes in the from-space copy     => X' never sees it
//
// The store barrier keeps "remembered" (remembered_set.h) and "snapshot" (marker.h). Without the
// second, with A scanned, B not yet, and B.next == C:
//   mutator:  A.next = B.next;  B.next = null
//   marker:   scans B, finds null, never returns to A                 => C is freed while live
// So a store made during marking first logs the reference that it overwrites.
#pragma once

#include "heapling/gc/concurrent/cycle.h"
#include "heapling/gc/concurrent/evacuator.h"
#include "heapling/gc/concurrent/marker.h"
#include "heapling/threads/requests.h"
#include "heapling/threads/safepoint.h"

namespace heapling::core {

struct Barriers {
  Object on_load(Object loaded, Tracer& tracer);
  void on_store(AnySlot slot, Object overwritten, Object stored, Tracer& tracer);
  Object on_weak_load(ReferenceSlot handle, Tracer& tracer);
  void log_for_marking(Object object, Tracer& tracer);

  Scheduler& scheduler;
  CurrentCycles& cycles;
  Marker& marker;
  Evacuator& evacuator;
  RememberedSet& remembered;
  Requests& requests;
  Safepoint& safepoint;
};

}  // namespace heapling::core
