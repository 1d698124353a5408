// forecaster.h: everything that a policy remembers, turned into an Outlook for its rules.
//
// They are taken only between cycles and dropped when one ends, so a line is never fitted across a
// cycle, whose assists and stalls distort the rate.
#pragma once

#include "heapling/heuristics/allocation_rate.h"
#include "heapling/heuristics/cycle_time.h"
#include "heapling/heuristics/feedback.h"
#include "heapling/heuristics/triggers.h"

namespace heapling {

class Forecaster {
 public:
  explicit Forecaster(const Tuning& tuning);

  // Takes whichever samples are due.
  Outlook look(const Observation& heap);
  void cycle_started(const Observation& heap, Rule cause);
  void cycle_ended(const Outcome& outcome);
  void forget_learning() { learned_ = 0; }

 private:
  std::optional<Outlook::Slow> sample_slowly(const Observation& heap);
  std::optional<Outlook::Fast> sample_quickly(const Outlook& heap);
  CyclePlan plan(Seconds start) const;
  Seconds part_of_cycle(double parts, Seconds shortest, Seconds longest) const;

  Tuning tuning_;
  SampleClock slow_clock_;
  SampleClock fast_clock_;
  SlowRate slow_;
  FastRate fast_;
  CycleTime cycle_time_;
  Feedback feedback_;
  unsigned learned_ = 0;
  std::optional<Rule> running_;  // the cause of the cycle in progress
  Bytes allocated_at_start_;
  Seconds last_end_{};
};

}  // namespace heapling
