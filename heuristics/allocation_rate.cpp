#include "heapling/heuristics/allocation_rate.h"

namespace heapling {

std::optional<RateSample> SampleClock::take(const Observation& heap, Seconds period,
                                            Seconds longest) {
  if (!last_) last_ = heap;
  const RateSample sample{.end = heap.now,
                          .span = heap.now - last_->now,
                          .bytes = heap.allocated - last_->allocated,
                          .coarse = heap.refills - last_->refills < refills_};
  if (sample.span <= Seconds{} || sample.span < (sample.coarse ? longest : period)) return {};
  last_ = heap;
  return sample;
}

void SlowRate::add(const RateSample& sample, Seconds period) {
  samples_.add({.value = sample.rate().value, .weight = sample.span.count()});
  spread_ = spread_of(samples_.values());
  rate_.add(sample.rate().value, sample.span / period);
  means_.add(spread_.mean, sample.span / period);
}

bool SlowRate::is_spike(BytesPerSecond rate, double threshold) const {
  constexpr double kLeastDeviation =
      0.05;  // of the mean, or a steady past makes any wobble a spike
  const double deviation = std::max(spread_.deviation, kLeastDeviation * spread_.mean);
  return known() && rate.value - spread_.mean > threshold * deviation;
}

FastRate::FastRate(const Tuning& tuning)
    : fitted_{tuning.acceleration_samples},
      momentary_{tuning.momentary_samples},
      samples_{std::max(fitted_, momentary_ + 1)} {}

void FastRate::add(const RateSample& sample) {
  samples_.add({sample.end.count(), sample.rate().value, sample.span.count()});
}

std::optional<BytesPerSecond> FastRate::momentary() const {
  if (samples_.values().size() <= momentary_) return {};
  return BytesPerSecond{mean_of(samples_.values().last(momentary_))};
}

std::optional<Surge> FastRate::accelerating(BytesPerSecond average) const {
  constexpr double kStandardErrors = 2;
  if (samples_.values().size() < fitted_) return {};
  const auto samples = samples_.values().last(fitted_);
  // The oldest sample only marks where the span of the others begins.
  if (mean_of(samples.subspan(1)) < average.value) return {};
  const Line line = fit_line(samples);
  if (line.slope <= kStandardErrors * line.slope_error) return {};
  return Surge{{line.at(samples.back().time)}, line.slope};
}

}  // namespace heapling
