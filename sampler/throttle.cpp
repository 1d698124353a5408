#include "heapling/sampler/throttle.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "heapling/support/text.h"

namespace heapling {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kMaxCount = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t kFastRate = 10;  // from this many a second, a second has several windows

struct Unit {
  std::string_view name;
  std::uint64_t in_period;
  std::chrono::seconds period;
};
constexpr std::array kUnits{Unit{"ns", 1'000'000'000, 1s},
                            Unit{"us", 1'000'000, 1s},
                            Unit{"ms", 1000, 1s},
                            Unit{"s", 1, 1s},
                            Unit{"m", 1, 1min},
                            Unit{"h", 1, 1h},
                            Unit{"d", 1, 24h}};

}  // namespace

ThrottleRate::ThrottleRate(std::string_view text) : off_(trimmed(text) == "off") {
  if (off_) return;
  const std::size_t slash = text.find('/');
  const std::string_view digits = trimmed(text.substr(0, slash));
  const std::string_view name =
      slash == std::string_view::npos ? "" : trimmed(text.substr(slash + 1));
  const auto* unit = std::ranges::find(kUnits, name, &Unit::name);
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count_);
  if (unit == kUnits.end() || error != std::errc{} || end != digits.end()) {
    throw std::invalid_argument(
        fmt::format("'{}' is not a throttle rate: give off, or a whole number below 2^64, a slash "
                    "and one of ns, us, ms, s, m, h, d, as in 150/s",
                    text));
  }
  count_ = count_ > kMaxCount / unit->in_period ? kMaxCount : count_ * unit->in_period;
  const auto seconds = static_cast<std::uint64_t>(unit->period.count());
  if (count_ >= kFastRate * seconds) {
    count_ /= seconds;
  } else {
    period_ = unit->period;
  }
}

double ThrottleRate::per_second() const {
  return off_ ? HUGE_VAL : static_cast<double>(count_) / period_.count();
}

unsigned ThrottleRate::windows_per_period() const {
  return period_ == 1s && count_ >= kFastRate ? 5 : 1;
}

std::uint64_t ThrottleRate::quota(unsigned index) const {
  return count_ / windows_per_period() + (index < count_ % windows_per_period() ? 1 : 0);
}

double ThrottleRate::smoothing() const {
  if (period_ == 1s) return 1.0 / 25;
  return period_ == 1min ? 1.0 / 5 : 1;
}

std::uint64_t geometric_skip(double target, double population, double uniform) {
  if (population <= target) return 1;
  return static_cast<std::uint64_t>(
      std::ceil(std::log1p(-uniform) / std::log1p(-target / population)));
}

bool Throttle::offer(Seconds now) {
  if (rate_.is_off()) return true;
  // The candidate that ends a window is the first of the next, or rare ones would never pass.
  if (windows_ == 0 || now >= window_end_) open_window(now);
  if (++offered_ < chosen_ || wanted_ == 0) return false;
  --wanted_;
  choose_next();
  return true;
}

void Throttle::open_window(Seconds now) {
  if (windows_ > 0) {
    // A plain mean at first: smoothing up from zero would take longer than most runs last.
    const double weight = std::max(rate_.smoothing(), 1 / static_cast<double>(windows_));
    population_ += weight * (static_cast<double>(offered_) - population_);
  }
  const auto index = static_cast<unsigned>(windows_++ % rate_.windows_per_period());
  wanted_ = rate_.quota(index) + (index == 0 ? 0 : wanted_);
  window_end_ = now + rate_.window();
  offered_ = 0;
  choose_next();
}

// Spreads the events still wanted over the candidates still expected, leaving room for them all.
void Throttle::choose_next() {
  if (wanted_ == 0) return;
  const auto wanted = static_cast<double>(wanted_);
  const double expected = population_ - static_cast<double>(offered_);
  const double uniform = std::ldexp(generator_.next() - 0.5, -int{Generator::kBits});
  const auto spare = static_cast<std::uint64_t>(std::max(0.0, expected - wanted));
  chosen_ = offered_ + std::min(geometric_skip(wanted, expected, uniform), spare + 1);
}

}  // namespace heapling
