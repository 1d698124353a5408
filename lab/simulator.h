// simulator.h: a policy at work on a model heap, in virtual time.
//
// The policy is asked whenever the real regulator would ask it, at the end of each sleep and at
// each refill that passes its trigger level.
//
// The model has one generation and no assists. When memory runs out, mutators wait, the cycle
// counts as degenerated, and what they would have allocated meanwhile is dropped.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "heapling/heuristics/policy.h"
#include "heapling/lab/simulate/load.h"
#include "heapling/support/events/events.h"

namespace heapling {

struct Scenario {
  Load load{};
  Seconds duration{60};
  Bytes live = 64_MiB;
  // With that much live. Half is marking, and half evacuation, which an abbreviated cycle skips.
  Seconds cycle_time{20e-3};
  double survival = 0.03;  // the share of allocation that replaces live data
  double noise = 0.1;      // the rate and the phases' times are off by up to this share, either way
  std::uint64_t seed = 1;
};

struct Simulation {
  std::uint64_t evaluations = 0;
  std::uint64_t cycles = 0;
  std::uint64_t stalls = 0;  // cycles that mutators waited for
  std::map<std::string_view, std::uint64_t> causes{};
  Seconds elapsed{};  // the last cycle may run past the duration
  Seconds collecting{};
  Seconds stalled{};
  Bytes least_available{};  // of the whole heap, whatever the soft maximum
  Bytes allocated{};
  Bytes copied{};
  bool out_of_memory = false;  // which ends the run
};

// `settings` are resolved. Throws std::invalid_argument for a scenario that cannot be run, or that
// would take minutes. The listener hears CycleStarted, TriggersEvaluated and CycleEnded.
Simulation simulate(const Scenario& scenario, const Settings& settings, Policy& policy,
                    Listener* listener = nullptr);

}  // namespace heapling
