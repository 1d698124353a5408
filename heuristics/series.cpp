#include "heapling/heuristics/series.h"

namespace heapling {
namespace {

template <typename Term>
double weighted_mean(std::span<const Reading> samples, Term term) {
  double sum = 0;
  double weight = 0;
  for (const Reading& sample : samples) {
    sum += sample.weight * term(sample.value);
    weight += sample.weight;
  }
  return weight > 0 ? sum / weight : 0;
}

constexpr double square(double x) { return x * x; }

}  // namespace

double mean_of(std::span<const Reading> samples) {
  return weighted_mean(samples, [](double value) { return value; });
}

Spread spread_of(std::span<const Reading> samples) {
  const double mean = mean_of(samples);
  return {mean,
          std::sqrt(weighted_mean(samples, [=](double value) { return square(value - mean); }))};
}

Line fit_line(std::span<const Reading> samples) {
  if (samples.empty()) return {};
  const auto count = static_cast<double>(samples.size());
  const double origin = samples.front().time;  // so that equal times have exactly that mean
  Line line;
  for (const Reading& sample : samples) {
    line.mean_time += sample.time - origin;
    line.mean_value += sample.value;
  }
  line.mean_time = origin + line.mean_time / count;
  line.mean_value /= count;

  double time_squares = 0;
  double products = 0;
  for (const Reading& sample : samples) {
    time_squares += square(sample.time - line.mean_time);
    products += (sample.time - line.mean_time) * (sample.value - line.mean_value);
  }
  if (time_squares > 0) line.slope = products / time_squares;

  double residuals = 0;
  for (const Reading& sample : samples) residuals += square(sample.value - line.at(sample.time));
  line.deviation = std::sqrt(residuals / count);
  if (count > 2 && time_squares > 0) {
    line.slope_error = std::sqrt(residuals / (count - 2) / time_squares);
  }
  return line;
}

void DecayingAverage::add(double value, double weight) {
  move_towards(value, empty() ? 1 : weight * decay_ / (weight * decay_ + 1 - decay_));
}

void DecayingAverage::move_towards(double value, double share) {
  ++count_;
  const double difference = value - mean_;
  mean_ += share * difference;
  variance_ = (1 - share) * (variance_ + share * square(difference));
}

}  // namespace heapling
