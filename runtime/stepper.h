// stepper.h: takes a cycle one phase at a time, for a test or a lesson.
//
// While a Stepper lives, triggers, workers and assists are off. Only a thread that runs out of
// memory still drives a cycle on. A collector that stops the world does a whole cycle in one step.
#pragma once

#include <optional>

#include "heapling/runtime/heap.h"
#include "heapling/support/events/phase.h"

namespace heapling {

//   Stepper steps{m};
//   steps.start(CycleKind::kMajor);
//   steps.run_through(Phase::kInitMark);   // marking has begun, and nothing is marked yet
//
// All of its calls are safepoints.
class Stepper {
 public:
  // First finishes any cycle that is under way.
  explicit Stepper(Mutator& m);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper();

  // The cycle begins with a later step. A young one may be started in the middle of marking.
  void start(CycleKind kind);
  // Runs the next pause, or the whole of the next concurrent phase, and says which that was.
  // Gives nothing if there is nothing to do.
  std::optional<Phase> step();
  // Steps until `phase` has run. Throws UsageError if the cycles end without it.
  void run_through(Phase phase);
  void finish();

 private:
  void let_go();

  Mutator& mutator_;
  core::HeapParts& parts_;
};

}  // namespace heapling
