#include "heapling/heuristics/forecaster.h"

namespace heapling {

Forecaster::Forecaster(const Tuning& tuning)
    : tuning_{tuning},
      slow_clock_{tuning.refills_per_sample},
      fast_clock_{tuning.refills_per_sample},
      slow_{tuning},
      fast_{tuning},
      cycle_time_{tuning.decay_factor},
      feedback_{tuning} {}

Outlook Forecaster::look(const Observation& heap) {
  Outlook outlook{heap};
  // A longer sleep is planned only for a heap at rest, and allocation ends it.
  outlook.sleep = std::min(heap.sleep, tuning_.control_interval_min);
  outlook.allocated_since_cycle = heap.allocated - allocated_at_start_;
  outlook.idle = heap.now - last_end_;
  outlook.learned = learned_;
  outlook.margin = feedback_.margin();
  outlook.spike_threshold = feedback_.spike_threshold();
  outlook.spike_headroom = percent_of(heap.capacity, tuning_.alloc_spike_percent);
  outlook.penalty_headroom = percent_of(heap.capacity, feedback_.penalty_percent());
  if (cycle_time_.known()) outlook.cycle = plan(heap.now + outlook.sleep);
  outlook.slow = sample_slowly(heap);
  if (slow_.known()) outlook.average_rate = slow_.average(outlook.margin);
  if (!running_) outlook.fast = sample_quickly(outlook);
  return outlook;
}

std::optional<Outlook::Slow> Forecaster::sample_slowly(const Observation& heap) {
  const Seconds period = part_of_cycle(2, tuning_.slow_period_min, tuning_.slow_period_max);
  const auto sample = slow_clock_.take(heap, period, tuning_.slow_period_max);
  if (!sample) return {};
  // Tested before it is added: among n samples, none is over sqrt(n - 1) deviations out.
  const bool spiking = slow_.is_spike(sample->rate(), feedback_.spike_threshold());
  slow_.add(*sample, period);
  return Outlook::Slow{sample->rate(), spiking};
}

std::optional<Outlook::Fast> Forecaster::sample_quickly(const Outlook& heap) {
  const Seconds period = part_of_cycle(8, tuning_.fast_period_min, tuning_.fast_period_max);
  const auto sample = fast_clock_.take(heap, period, 4 * period);
  if (!sample) return {};
  fast_.add(*sample);

  Outlook::Fast fast{.sample = *sample, .cycle = plan(heap.now + std::max(heap.sleep, period))};
  fast.horizon = heap.sleep + period + fast.cycle.time();
  if (sample->coarse || !heap.cycle) return fast;
  if (const auto rate = fast_.momentary(); rate && slow_.is_spike(*rate, heap.spike_threshold)) {
    fast.surge = {*rate};
  }
  const auto rising = fast_.accelerating(slow_.average(heap.margin));
  if (rising && rising->consumption(fast.horizon) > fast.surge.consumption(fast.horizon)) {
    fast.surge = *rising;
  }
  return fast;
}

void Forecaster::cycle_started(const Observation& heap, Rule cause) {
  running_ = cause;
  allocated_at_start_ = heap.allocated;
}

void Forecaster::cycle_ended(const Outcome& outcome) {
  const Seconds at_once =
      std::max(2 * tuning_.control_interval_min, cycle_time_.average(feedback_.margin()) / 10);
  cycle_time_.add(outcome, feedback_.margin());
  feedback_.add(outcome, running_.value_or(Rule::kAllocationFailure),
                outcome.start - last_end_ < at_once);
  if (outcome.concurrent()) ++learned_;
  running_.reset();
  last_end_ = outcome.after.now;
  fast_.clear();
  fast_clock_.restart(outcome.after);
}

CyclePlan Forecaster::plan(Seconds start) const {
  return {cycle_time_.average(feedback_.margin()), cycle_time_.predict(start, feedback_.margin())};
}

// Periods follow the cycle time: fixed ones that suit 100 ms cycles outlast a small heap.
Seconds Forecaster::part_of_cycle(double parts, Seconds shortest, Seconds longest) const {
  return std::max(shortest, std::min(cycle_time_.average(feedback_.margin()) / parts, longest));
}

}  // namespace heapling
