// feedback.h: how past cycles make the triggers bolder or more careful.
//
// The penalty stays within 0 to 100 percent, and the margin and the spike threshold within
// kMinDeviations to kMaxDeviations, whatever the history.
#pragma once

#include "heapling/heuristics/observation.h"
#include "heapling/heuristics/series.h"
#include "heapling/support/events/decision.h"
#include "heapling/support/settings/tuning.h"

namespace heapling {

class Feedback {
 public:
  explicit Feedback(const Tuning& tuning)
      : margin_{tuning.initial_margin}, spike_threshold_{tuning.initial_spike_threshold} {}

  // `prompt` says that the cycle began almost as soon as it could, so lateness is not to blame.
  void add(const Outcome& outcome, Rule cause, bool prompt);

  double margin() const { return margin_; }                    // larger starts cycles earlier
  double spike_threshold() const { return spike_threshold_; }  // smaller does
  double penalty_percent() const { return penalty_; }

 private:
  void succeeded(Bytes available, Rule cause);
  void failed(double severity, bool prompt);

  double margin_;
  double spike_threshold_;
  double penalty_ = 0;
  Recent<Reading> available_at_end_{10};
};

}  // namespace heapling
