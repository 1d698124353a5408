#include "heapling/runtime/stepper.h"

#include <string>

#include "heapling/runtime/heap.h"
#include "heapling/runtime/heap_parts.h"

namespace heapling {

Stepper::Stepper(Mutator& m) : mutator_(m), parts_(m.heap().parts()) {
  parts_.scheduler.throw_if_forked();
  if (const void* none = nullptr;
      !parts_.requests.stepper.compare_exchange_strong(none, m.state().stack)) {
    throw UsageError{"a heap has one Stepper at a time"};
  }
  parts_.collector->hold_workers();
  try {
    parts_.safepoint.poke();
    m.poll();
    finish();
  } catch (...) {
    let_go();
    throw;
  }
}

Stepper::~Stepper() { let_go(); }

void Stepper::let_go() {
  if (parts_.scheduler.forked()) return;
  parts_.requests.stepper = nullptr;
  parts_.collector->release_workers();
}

void Stepper::start(CycleKind kind) { parts_.request(kind); }

std::optional<Phase> Stepper::step() {
  core::MutatorCore& thread = mutator_.state();
  thread.begin_stretch();
  return parts_.collector->step(thread, [&]() -> std::optional<Phase> {
    parts_.requests.step_allowed = true;
    // Another thread's look at the heap may take the place of the pause that is allowed.
    for (std::uint64_t seen = UINT64_MAX;
         parts_.requests.step_allowed && seen != parts_.safepoint.pauses();) {
      seen = parts_.safepoint.pauses();
      parts_.safepoint.poke();
      parts_.mutators.poll(thread);
    }
    if (parts_.requests.step_allowed.exchange(false)) return {};
    return parts_.pauses.last();
  });
}

void Stepper::run_through(Phase phase) {
  for (std::optional<Phase> done; done != phase;) {
    done = step();
    if (!done)
      throw UsageError{"the cycle has ended without a phase " + std::string{name_of(phase)}};
  }
}

void Stepper::finish() {
  while (step()) {
  }
}

}  // namespace heapling
