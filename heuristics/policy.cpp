#include "heapling/heuristics/policy.h"

#include <algorithm>

namespace heapling {
namespace {

std::optional<Seconds> runway(const Outlook& heap, BytesPerSecond rate) {
  if (rate.value <= 0) return {};
  return heap.allocatable() / rate;
}

Evaluation row_of(const Outlook& heap, const Tuning& tuning, std::string_view rule) {
  Evaluation row{.now = heap.now,
                 .capacity = heap.capacity,
                 .available = heap.available,
                 .allocated = heap.allocated_since_cycle,
                 .min_free = percent_of(heap.capacity, tuning.min_free_percent),
                 .learned = heap.learned,
                 .average_rate = heap.average_rate,
                 .allocatable = heap.allocatable(),
                 .rule = rule};
  if (heap.average_rate) row.average_runway = runway(heap, *heap.average_rate);
  if (heap.cycle) {
    row.average_cycle = heap.cycle->average;
    row.predicted_cycle = heap.cycle->predicted;
    row.planned_cycle = heap.cycle->time();
  }
  if (heap.fast) {
    row.fast_bytes = heap.fast->sample.bytes;
    row.fast_rate = heap.fast->sample.rate();
  }
  if (heap.fast && heap.cycle) {
    row.fast_predicted_cycle = heap.fast->cycle.predicted;
    row.surge_rate = heap.fast->surge.rate;
    row.surge_consumption = heap.fast->surge.consumption(heap.fast->horizon);
    row.acceleration = heap.fast->surge.acceleration;
  }
  if (heap.slow) {
    row.spiking = heap.slow->spiking;
    row.slow_rate = heap.slow->rate;
    row.slow_runway = runway(heap, heap.slow->rate);
  }
  return row;
}

bool sampled_allocation(const Outlook& heap) {
  return (heap.fast && heap.fast->sample.bytes > Bytes{}) ||
         (heap.slow && heap.slow->rate.value > 0);
}

// At the rate that the rule believed in, or else the average.
std::optional<Forecast> forecast_for(const Decision& decision, const Outlook& heap) {
  if (!heap.cycle) return {};
  const Surge surge = decision.rate.value > 0 ? Surge{decision.rate, decision.acceleration}
                                              : Surge{heap.average_rate.value_or(BytesPerSecond{})};
  return Forecast{heap.cycle->time(), surge.consumption(heap.cycle->time())};
}

}  // namespace

Policy::Policy(const Settings& settings)
    : tuning_{resolved_tuning(settings)}, forecaster_{tuning_} {}

std::optional<Decision> Policy::should_start(const Observation& heap) {
  observe(heap);
  Trigger decision = trigger(outlook_);
  if (decision && decision->rule != Rule::kAlways && heap.allocated == allocated_at_end_) {
    decision.reset();
  }
  if (!decision) {
    decision = guaranteed_interval(outlook_.idle, tuning_.guaranteed_interval.value_or(Seconds{}));
  }
  if (decision) {
    decision->forecast = forecast_for(*decision, outlook_);
    accepted_ = row_of(outlook_, tuning_, name_of(*decision));
    level_ = {};
    return decision;
  }
  if (sampled_allocation(outlook_)) declined_.add(row_of(outlook_, tuning_, {}));
  // Looks paced by allocation see a burst that would be over before the next timed one.
  level_ = std::min(std::max(level(outlook_), heap.available - heap.capacity / 32),
                    heap.available - 1_B);
  return {};
}

Decision Policy::cycle_started(const Observation& heap, Decision cause) {
  observe(heap);
  if (accepted_.rule != name_of(cause)) accepted_ = row_of(outlook_, tuning_, name_of(cause));
  if (!cause.forecast) cause.forecast = forecast_for(cause, outlook_);
  level_ = {};
  forecaster_.cycle_started(heap, cause.rule);
  return cause;
}

void Policy::cycle_ended(const Outcome& outcome) {
  forecaster_.cycle_ended(outcome);
  allocated_at_end_ = outcome.after.allocated;
  level_ = outcome.after.available;
  accepted_ = {};
  declined_.clear();
}

CollectionSet Policy::choose(const CollectionSetInputs& heap) const {
  if (mostly_immediate(heap, tuning_.immediate_percent.value_or(100))) return {.abbreviated = true};
  std::vector<Candidate> regions(heap.regions.begin(), heap.regions.end());
  std::ranges::sort(
      regions, [by_garbage = garbage_first()](const Candidate& a, const Candidate& b) {
        return by_garbage && a.garbage != b.garbage ? a.garbage > b.garbage : a.index < b.index;
      });
  CollectionSet chosen;
  for (const Candidate& region : regions) {
    if (!take(region, chosen, heap)) continue;
    chosen.indices.push_back(region.index);
    chosen.live += region.live;
    chosen.garbage += region.garbage;
  }
  chosen.abbreviated = chosen.indices.empty();
  return chosen;
}

std::vector<Evaluation> Policy::record() const {
  std::vector<Evaluation> rows(declined_.values().begin(), declined_.values().end());
  rows.push_back(accepted_);
  return rows;
}

}  // namespace heapling
