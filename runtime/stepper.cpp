#include "heapling/runtime/stepper.h"

#include <string>

#include "heapling/gc/collector.h"
#include "heapling/support/errors.h"

namespace heapling {

struct Stepper::Hold {
  explicit Hold(core::Collector& collector) : gc(collector), workers(gc.workers) {
    gc.cycles.set_stepping(true);
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() { gc.cycles.set_stepping(false); }

  core::Collector& gc;
  core::Workers::Hold workers;
};

Stepper::Stepper(Mutator& m) : mutator_(m) {
  if (m.state().collector.cycles.stepping()) throw UsageError{"a heap has one Stepper at a time"};
  hold_ = std::make_unique<Hold>(m.state().collector);
  // The regulator may be half way through a look.
  m.state().collector.regulator.look();
  m.poll();
  finish();
}

Stepper::~Stepper() = default;

void Stepper::start(CycleKind kind) { hold_->gc.request(kind); }

std::optional<Phase> Stepper::step() {
  core::Collector& gc = hold_->gc;
  core::MutatorCore& thread = mutator_.state();
  thread.begin_stretch();
  const auto work_through = [&](core::Cycle& cycle) {
    return core::work_on(gc, cycle, thread.tracer, {.length = core::kForever}).entered;
  };
  if (work_through(gc.cycles.young())) return gc.cycles.young().phase;
  // A young cycle that has been asked for comes before marking.
  if (const std::optional<Phase> pause = gc.cycles.step(thread)) return pause;
  if (work_through(gc.cycles.major())) return gc.cycles.major().phase;
  return {};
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
