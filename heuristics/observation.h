// observation.h: what the mechanism tells a policy.
//
// Times come in as arguments, so one policy runs unchanged on real threads, under a deterministic
// schedule and in the simulator.
#pragma once

#include <cstdint>

#include "heapling/support/events/phase.h"
#include "heapling/support/units.h"

namespace heapling {

struct Observation {
  Seconds now{};
  Seconds sleep{};  // until the regulator's next look, if nothing wakes it
  Bytes capacity{};
  Bytes available{};  // what mutators may still allocate within it; the copy reserve is left out
  // Neither counter ever resets. For generational major cycles they follow the old generation.
  Bytes allocated{};
  std::uint64_t refills = 0;  // the steps in which `allocated` grew: TLAB refills, or promotions
  // All that is allocated during a cycle survives it, so a later cycle frees more. This is the most
  // memory that is worth spending to spare mutators the work. None: any amount.
  std::optional<Bytes> worth{};
};

struct Outcome {
  bool concurrent() const { return kind < CycleKind::kDegenerated; }

  CycleKind kind = CycleKind::kMajor;
  bool abbreviated = false;
  Seconds start{};     // if degenerated, that of the concurrent cycle which it took over
  Seconds duration{};  // what to allow for the next one like it
  Observation after{};
};

}  // namespace heapling
