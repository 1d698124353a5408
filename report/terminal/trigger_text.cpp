#include "heapling/report/terminal/trigger_text.h"

#include <fmt/format.h>

#include "heapling/support/text.h"

namespace heapling {
namespace {

std::string running_out(const Decision& decision) {
  const bool spike = decision.rule == Rule::kMomentarySpike || decision.rule == Rule::kSlowSpike;
  const std::string rising = decision.acceleration > 0
                                 ? fmt::format(" and rising by {}/s each second",
                                               rounded_text(to_bytes(decision.acceleration)))
                                 : "";
  return fmt::format(
      "at {}/s{}, the {} until a cycle could end need {}, but {} is allocatable "
      "(cycle time from the {}; {} {:.2f} deviations; headroom {} for spikes and {} of penalty)",
      rounded_text(to_bytes(decision.rate.value)), rising, rounded_text(decision.horizon),
      rounded_text(decision.amount), rounded_text(decision.limit),
      decision.from_predictor ? "trend" : "average", spike ? "spike threshold" : "margin",
      decision.deviations, rounded_text(decision.spike_headroom),
      rounded_text(decision.penalty_headroom));
}

std::string reason(const Decision& decision) {
  const std::string amount = rounded_text(decision.amount);
  const std::string limit = rounded_text(decision.limit);
  const char* below = amount == limit ? "just below" : "below";
  switch (decision.rule) {
    case Rule::kExplicit:
      return "the program asked for a collection";
    case Rule::kAllocationFailure:
      return "an allocation found no room";
    case Rule::kInjected:
      return "degenerate-at or full-at asked for it";
    case Rule::kNurseryFull:
      return "the nursery has been used up";
    case Rule::kRememberedSetFull:
      return "too many old slots point to young objects";
    case Rule::kCrampedNursery:
      return "the old generation has grown into room that young cycles need";
    case Rule::kHighSurvival:
      return "most young objects survive, so they are promoted without copying";
    case Rule::kProbe:
      return "it is time to see whether most young objects still survive";
    case Rule::kMinimumFree:
      return fmt::format("{} is available, {} the minimum of {}", amount, below, limit);
    case Rule::kLearning:
      return fmt::format(
          "{} is available, {} the {} that applies while timing the first cycles ({} so far)",
          amount, below, limit, decision.learned);
    case Rule::kAcceleration:
    case Rule::kMomentarySpike:
    case Rule::kAverageRate:
    case Rule::kSlowSpike:
      return running_out(decision);
    case Rule::kGuaranteedInterval:
      return fmt::format("no cycle has run for {}, longer than {}", rounded_text(decision.idle),
                         rounded_text(decision.interval));
    case Rule::kAllocationThreshold:
      return fmt::format("{} was allocated since the last cycle began, more than {}", amount,
                         limit);
    case Rule::kAlways:
      return "the aggressive heuristic never rests";
    case Rule::kCustom:
      break;
  }
  if (decision.amount == Bytes{} && decision.limit == Bytes{}) return "the policy's own rule fired";
  return fmt::format("the policy's own rule compared {} with {}", amount, limit);
}

}  // namespace

std::string describe(const Decision& decision) {
  return fmt::format("{}: {}", name_of(decision), reason(decision));
}

}  // namespace heapling
