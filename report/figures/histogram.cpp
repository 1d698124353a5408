#include "heapling/report/figures/histogram.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "heapling/support/portable_math.h"

namespace heapling {
namespace {

constexpr int kBins = 3008;  // 1.01 to this power spans the range
constexpr Seconds kShortest{1e-9};
constexpr Seconds kLongest{1e4};

// The time at which a bin begins. Half a bin later is its middle.
Seconds time_at(double bin) {
  constexpr double kLogOfRange = portable::log1p((kLongest / kShortest) - 1);
  return kShortest * portable::exp(kLogOfRange * bin / kBins);
}

// Where each bin but the last ends.
const std::vector<Seconds>& bin_ends() {
  static const std::vector<Seconds> kEnds = [] {
    std::vector<Seconds> ends;
    ends.reserve(kBins - 1);
    for (int bin = 1; bin < kBins; ++bin) ends.push_back(time_at(bin));
    return ends;
  }();
  return kEnds;
}

}  // namespace

TimeHistogram::TimeHistogram() : bins_(kBins) {}

void TimeHistogram::add(Seconds time) {
  const std::vector<Seconds>& ends = bin_ends();
  ++bins_[std::ranges::upper_bound(ends, time) - ends.begin()];
  ++count_;
  total_ += time;
  longest_ = std::max(longest_, time);
}

TimeHistogram& TimeHistogram::operator+=(const TimeHistogram& more) {
  std::ranges::transform(bins_, more.bins_, bins_.begin(), std::plus{});
  count_ += more.count_;
  total_ += more.total_;
  longest_ = std::max(longest_, more.longest_);
  return *this;
}

Seconds TimeHistogram::quantile(double fraction) const {
  const auto before = static_cast<std::uint64_t>(fraction * static_cast<double>(count_));
  if (before + 1 >= count_) return longest_;
  int bin = 0;
  for (std::uint64_t passed = bins_[0]; passed <= before; passed += bins_[bin]) ++bin;
  return std::min(longest_, time_at(bin + 0.5));
}

}  // namespace heapling
