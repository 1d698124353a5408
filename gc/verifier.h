// verifier.h: checks the named invariants at the edges of phases, by walking the whole heap.
//
// Invariant "caught before the harm": each check comes before the step that relies on it. So when
// one fails nothing has been freed or overwritten yet, and the heap can still be described.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "heapling/gc/mutator_state.h"
#include "heapling/heap/mark_bitmap.h"
#include "heapling/heap/regions.h"

namespace heapling::core {

// Every check includes "parsable", "accounting" and "no dangling references".
enum class Check : std::uint8_t {
  kAtRest,
  kBeforeMarking,    // and "clean bitmap"
  kAfterMarking,     // and "snapshot"
  kBeforeYoungFlip,  // and "remembered"
  kAfterEvacuation,  // and "to-space"
};

struct Violation {
  const char* invariant = "";
  std::string complaint{};
  Object object{};             // the one in danger, if any
  const void* slot = nullptr;  // the reference that shows it, if any
};

// Words a violation for the user. The runtime knows more about addresses than this folder does.
using Explainer = std::string (*)(Collector&, const Violation&);

class Verifier {
 public:
  Verifier(Collector& collector, const Regions& regions, Explainer explain)
      : gc_(collector),
        explain_(explain),
        starts_(regions.reservation()),
        reached_(regions.reservation()) {}

  // In a pause. Throws BrokenHeap.
  void verify(Check check);

  // With the load barrier removed, these stop a mutator before it uses a husk as an object.
  void check_roots(const MutatorState& thread);
  void check_not_husk(Object object);

 private:
  void check_regions(Check check);
  void check_objects(const Region& region, Check check);
  void check_reference(const void* slot, Object target, Check check);
  void check_remembered(Work slot, Object target);
  [[noreturn]] void fail(const Violation& violation);

  Collector& gc_;
  Explainer explain_;
  MarkBitmap starts_;
  MarkBitmap reached_;
  std::vector<Object> pending_;
  std::vector<Work> remembered_;
};

}  // namespace heapling::core
