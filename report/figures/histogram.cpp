#include "heapling/report/figures/histogram.h"

#include <algorithm>
#include <boost/histogram/axis/regular.hpp>
#include <functional>

namespace heapling {
namespace {

namespace axis = boost::histogram::axis;

constexpr int kBins = 3008;  // 1.01 to this power spans the range
constexpr Seconds kShortest{1e-9};
constexpr Seconds kLongest{1e4};

const auto& bin_axis() {
  static const axis::regular<double, axis::transform::log, axis::null_type> kAxis{
      kBins, kShortest.count(), kLongest.count()};
  return kAxis;
}

}  // namespace

TimeHistogram::TimeHistogram() : bins_(kBins) {}

void TimeHistogram::add(Seconds time) {
  const int bin = bin_axis().index(std::max(time, kShortest).count());
  ++bins_[std::clamp(bin, 0, kBins - 1)];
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
  return std::min(longest_, Seconds{bin_axis().value(bin + 0.5)});
}

}  // namespace heapling
