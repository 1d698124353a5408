#include "heapling/heuristics/triggers.h"

namespace heapling {
namespace {

Trigger if_below(Rule rule, const Outlook& heap, Bytes threshold) {
  if (heap.available >= threshold) return {};
  return Decision{
      .rule = rule, .amount = heap.available, .limit = threshold, .learned = heap.learned};
}

Bytes learning_threshold(const Outlook& heap, const Tuning& tuning) {
  if (heap.learned >= tuning.learning_steps.value_or(0)) return {};
  return percent_of(heap.capacity, tuning.init_free_percent);
}

// The further that what it is worth falls short of the need, the less of it is worth spending:
// mutators must then do most of the work anyway, and the pacer will end the cycle in time.
Bytes worth_spending(Bytes needed, const Outlook& heap) {
  if (!heap.worth || needed <= *heap.worth) return needed;
  return scaled(*heap.worth, share(*heap.worth, needed));
}

Trigger if_running_out(Rule rule, const Outlook& heap, Surge surge, CyclePlan cycle,
                       Seconds horizon) {
  const Bytes needed = surge.consumption(horizon);
  if (worth_spending(needed, heap) <= heap.allocatable()) return {};
  const bool spike = rule == Rule::kMomentarySpike || rule == Rule::kSlowSpike;
  return Decision{.rule = rule,
                  .amount = needed,
                  .limit = heap.allocatable(),
                  .rate = surge.rate,
                  .acceleration = surge.acceleration,
                  .horizon = horizon,
                  .from_predictor = cycle.predicted > cycle.average,
                  .deviations = spike ? heap.spike_threshold : heap.margin,
                  .spike_headroom = heap.spike_headroom,
                  .penalty_headroom = heap.penalty_headroom};
}

// Declining means sleeping first, and mutators allocate meanwhile.
Seconds horizon(const Outlook& heap) {
  return heap.sleep + heap.cycle.value_or(CyclePlan{}).time();
}

}  // namespace

Trigger minimum_free(const Outlook& heap, const Tuning& tuning) {
  return if_below(Rule::kMinimumFree, heap, percent_of(heap.capacity, tuning.min_free_percent));
}

Trigger learning(const Outlook& heap, const Tuning& tuning) {
  return if_below(Rule::kLearning, heap, learning_threshold(heap, tuning));
}

Trigger acceleration(const Outlook& heap) {
  if (!heap.fast || heap.fast->surge.acceleration <= 0) return {};
  return if_running_out(Rule::kAcceleration, heap, heap.fast->surge, heap.fast->cycle,
                        heap.fast->horizon);
}

Trigger momentary_spike(const Outlook& heap) {
  if (!heap.fast || heap.fast->surge.acceleration > 0) return {};
  return if_running_out(Rule::kMomentarySpike, heap, heap.fast->surge, heap.fast->cycle,
                        heap.fast->horizon);
}

Trigger average_rate(const Outlook& heap) {
  if (!heap.cycle || !heap.average_rate) return {};
  return if_running_out(Rule::kAverageRate, heap, {*heap.average_rate}, *heap.cycle, horizon(heap));
}

Trigger slow_spike(const Outlook& heap) {
  if (!heap.cycle || !heap.slow || !heap.slow->spiking) return {};
  return if_running_out(Rule::kSlowSpike, heap, {heap.slow->rate}, *heap.cycle, horizon(heap));
}

Trigger guaranteed_interval(Seconds idle, Seconds interval) {
  if (interval <= Seconds{} || idle <= interval) return {};
  return Decision{.rule = Rule::kGuaranteedInterval, .idle = idle, .interval = interval};
}

Trigger allocation_threshold(const Outlook& heap, const Tuning& tuning) {
  const Bytes threshold = percent_of(heap.capacity, tuning.allocation_percent);
  if (heap.allocated_since_cycle <= threshold) return {};
  return Decision{
      .rule = Rule::kAllocationThreshold, .amount = heap.allocated_since_cycle, .limit = threshold};
}

Bytes adaptive_level(const Outlook& heap, const Tuning& tuning) {
  const Bytes needed = heap.average_rate.value_or(BytesPerSecond{}) * horizon(heap);
  return std::max({percent_of(heap.capacity, tuning.min_free_percent),
                   learning_threshold(heap, tuning),
                   heap.headroom() + worth_spending(needed, heap)});
}

}  // namespace heapling
