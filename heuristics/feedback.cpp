#include "heapling/heuristics/feedback.h"

namespace heapling {

void Feedback::add(const Outcome& outcome, Rule cause, bool prompt) {
  if (outcome.kind == CycleKind::kDegenerated) {
    failed(1, prompt);
  } else if (outcome.kind == CycleKind::kFull) {
    failed(2, prompt);
  } else {
    succeeded(outcome.after.available, cause);
  }
  penalty_ = std::clamp(penalty_, 0.0, 100.0);
  margin_ = std::clamp(margin_, kMinDeviations, kMaxDeviations);
  spike_threshold_ = std::clamp(spike_threshold_, kMinDeviations, kMaxDeviations);
}

// Ending with unusually little memory makes the rule that started the cycle fire earlier.
void Feedback::succeeded(Bytes available, Rule cause) {
  penalty_ -= 1;
  const Spread usual = spread_of(available_at_end_.values());
  available_at_end_.add({.value = as_double(available)});
  const double z = usual.deviation > 0 ? (as_double(available) - usual.mean) / usual.deviation : 0;
  if (std::abs(z) <= 0.5) return;
  if (cause == Rule::kAverageRate || cause == Rule::kAcceleration) margin_ -= z / 100;
  if (cause == Rule::kSlowSpike || cause == Rule::kMomentarySpike) spike_threshold_ += z / 100;
}

void Feedback::failed(double severity, bool prompt) {
  if (!prompt) penalty_ += 10 * severity;
  margin_ += 0.1 * severity;
  spike_threshold_ -= 0.1 * severity;
}

}  // namespace heapling
