// decision.h: why a cycle started, as data.
//
// A decision carries the figures that its rule compared, so that it can be explained afterwards
// without asking the policy again. report/terminal/trigger_text.h words it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "heapling/support/units.h"

namespace heapling {

enum class Rule : std::uint8_t {
  // Raised by the mechanism.
  kExplicit,
  kAllocationFailure,
  kInjected,  // a failure made on purpose
  kNurseryFull,
  kRememberedSetFull,
  kHighSurvival,    // copying the young generation would be in vain
  kProbe,           // and now it is time to see whether that still holds
  kCrampedNursery,  // old garbage takes room that would make young cycles cheaper
  // The adaptive heuristic's, in the order in which they are tried.
  kMinimumFree,
  kLearning,
  kAcceleration,
  kMomentarySpike,
  kAverageRate,
  kSlowSpike,
  kGuaranteedInterval,
  kAllocationThreshold,  // compact
  kAlways,               // aggressive
  kCustom,               // a user's own
};

// Made only from a string literal, because events keep it after the policy has gone.
struct RuleName {
  constexpr RuleName() = default;
  consteval RuleName(const char* literal) : text{literal} {}  // NOLINT(*-explicit-*)
  std::string_view text = "custom";
};

// What a cycle that starts now is expected to cost, margins included.
struct Forecast {
  Seconds cycle_time{};
  Bytes consumed{};  // of the space that the policy watches, while the cycle runs
};

struct Decision {
  Rule rule = Rule::kExplicit;
  RuleName name{};  // for kCustom

  // The two sizes compared: what is available with a threshold, what was allocated with a
  // threshold, or (in the rules on rates) what will be needed with what is allocatable.
  Bytes amount{};
  Bytes limit{};
  // The guaranteed interval compares times instead.
  Seconds idle{};
  Seconds interval{};
  unsigned learned = 0;  // cycles timed so far

  // The rules on rates: amount = rate * horizon + acceleration * horizon^2 / 2,
  // and limit = available - spike_headroom - penalty_headroom.
  BytesPerSecond rate{};
  double acceleration = 0;  // bytes per second squared
  Seconds horizon{};
  bool from_predictor = false;  // the cycle time in `horizon` is the trend's, not the average
  double deviations = 0;        // the margin, or for a spike its threshold
  Bytes spike_headroom{};
  Bytes penalty_headroom{};

  std::optional<Forecast> forecast{};  // none until a cycle has been timed
};

// In lower case, with hyphens: "average-rate". A user's rule goes by its own name.
std::string_view name_of(Rule rule);
std::string_view name_of(const Decision& decision);

// One look at the heap by a policy: a row of the decision record. What was not known is empty.
struct Evaluation {
  Seconds now{};
  Bytes capacity{};
  Bytes available{};
  Bytes allocated{};  // since the last cycle began
  Bytes min_free{};
  unsigned learned = 0;
  std::optional<BytesPerSecond> average_rate{};
  Bytes allocatable{};
  std::optional<Seconds> average_cycle{};
  std::optional<Seconds> fast_predicted_cycle{};
  std::optional<Bytes> fast_bytes{};
  std::optional<BytesPerSecond> fast_rate{};
  std::optional<BytesPerSecond> surge_rate{};
  std::optional<Bytes> surge_consumption{};
  std::optional<double> acceleration{};  // bytes per second squared
  std::optional<Seconds> predicted_cycle{};
  std::optional<Seconds> planned_cycle{};
  std::optional<Seconds> average_runway{};  // how long `allocatable` lasts at the average rate
  std::optional<bool> spiking{};
  std::optional<BytesPerSecond> slow_rate{};
  std::optional<Seconds> slow_runway{};
  std::string_view rule{};  // the one accepted; empty if all declined
};

}  // namespace heapling
