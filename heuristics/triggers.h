// triggers.h: the rules that start a cycle.
//
// A rule reads one Outlook, changes nothing, and answers with the figures that it compared. Rules
// on rates multiply and never divide, since a rate may be 0.
#pragma once

#include <optional>

#include "heapling/heuristics/allocation_rate.h"
#include "heapling/heuristics/observation.h"
#include "heapling/support/events/decision.h"

namespace heapling {

// The time to allow for a cycle: the longer of two estimates.
struct CyclePlan {
  Seconds average{};
  Seconds predicted{};

  Seconds time() const { return std::max(average, predicted); }
};

// An observation, with all that history adds to it.
struct Outlook : Observation {
  struct Slow {
    BytesPerSecond rate{};
    bool spiking = false;
  };
  struct Fast {
    RateSample sample{};
    CyclePlan cycle{};
    Seconds horizon{};  // until a cycle would end if it were left to the next fast sample
    Surge surge{};      // the worse of an acceleration and a momentary spike; 0 if neither
  };

  Bytes allocated_since_cycle{};  // since the last one began
  Seconds idle{};                 // since the last one ended
  unsigned learned = 0;           // concurrent cycles since the last explicit request
  double margin = 0;
  double spike_threshold = 0;
  Bytes spike_headroom{};
  Bytes penalty_headroom{};
  std::optional<BytesPerSecond> average_rate{};
  std::optional<CyclePlan> cycle{};
  // Present only at the look that ends a sample.
  std::optional<Slow> slow{};
  std::optional<Fast> fast{};

  Bytes headroom() const { return spike_headroom + penalty_headroom; }
  Bytes allocatable() const { return available - headroom(); }
};

using Trigger = std::optional<Decision>;

Trigger minimum_free(const Outlook& heap, const Tuning& tuning);
// Collects early until enough cycles have been timed to forecast one.
Trigger learning(const Outlook& heap, const Tuning& tuning);
// These four fire when memory would run out before a cycle could end, at a rate that is:
Trigger acceleration(const Outlook& heap);     // still rising
Trigger momentary_spike(const Outlook& heap);  // unusually high in the last fast samples
Trigger average_rate(const Outlook& heap);     // the long-run average, with a margin
Trigger slow_spike(const Outlook& heap);       // unusually high in the last slow sample
Trigger guaranteed_interval(Seconds idle, Seconds interval);
Trigger allocation_threshold(const Outlook& heap, const Tuning& tuning);

// The available memory below which minimum_free, learning or average_rate would fire.
Bytes adaptive_level(const Outlook& heap, const Tuning& tuning);

// For a rule of your own: its name, and the two sizes that it compared.
inline Decision custom_rule(RuleName name, Bytes amount = {}, Bytes limit = {}) {
  return {.rule = Rule::kCustom, .name = name, .amount = amount, .limit = limit};
}

}  // namespace heapling
