// series.h: the statistics that forecasts are made of.
//
// Spreads and fits are computed from the stored values, about their mean. Running sums of squares
// cancel: after a week of uptime, a slope divides by zero.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace heapling {

// The newest values, up to a number fixed at construction, after which it allocates nothing.
template <typename T>
class Recent {
 public:
  explicit Recent(std::size_t limit) : limit_{limit} { values_.reserve(2 * limit); }

  void add(const T& value) {
    if (values_.size() == 2 * limit_) {
      values_.erase(values_.begin(), values_.begin() + static_cast<std::ptrdiff_t>(limit_));
    }
    values_.push_back(value);
  }
  void clear() { values_.clear(); }
  // Oldest first.
  std::span<const T> values() const {
    return std::span{values_}.last(std::min(limit_, values_.size()));
  }

 private:
  std::size_t limit_;
  std::vector<T> values_;
};

struct Reading {
  double time = 0;
  double value = 0;
  double weight = 1;
};

// These are weighted, and give 0 for no samples.
double mean_of(std::span<const Reading> samples);
struct Spread {
  double mean = 0;
  double deviation = 0;  // of the population
};
Spread spread_of(std::span<const Reading> samples);

// An unweighted least-squares line. It is level if the times do not differ.
struct Line {
  double mean_time = 0;
  double mean_value = 0;
  double slope = 0;
  double deviation = 0;    // of the residuals
  double slope_error = 0;  // the standard error of the slope; 0 with under three samples

  double at(double time) const { return mean_value + slope * (time - mean_time); }
};
Line fit_line(std::span<const Reading> samples);

// A mean and variance over all history, in which each value counts for less than the next.
class DecayingAverage {
 public:
  explicit DecayingAverage(double decay = 0) : decay_{decay} {}

  // A weight above 1 displaces more of the past. The first value displaces all of it.
  void add(double value, double weight = 1);
  // Moves the mean this share of the way to `value`. It begins at 0.
  void move_towards(double value, double share);
  std::uint64_t count() const { return count_; }
  bool empty() const { return count_ == 0; }
  double mean() const { return mean_; }
  double deviation() const { return std::sqrt(variance_); }

 private:
  double decay_;
  std::uint64_t count_ = 0;
  double mean_ = 0;
  double variance_ = 0;
};

}  // namespace heapling
