// throttle.h: lets through a given number of events a second, spread over the candidates.
//
// Invariant "ceiling": a window accepts no more than its quota plus what the earlier windows of
// the same second left unused. Within that, candidates are skipped at random, at a pace learned
// from earlier windows; taking the first few would show only what happens early in each window.
#pragma once

#include <cstdint>
#include <string_view>

#include "heapling/sampler/poisson.h"
#include "heapling/support/units.h"

namespace heapling {

class ThrottleRate {
 public:
  ThrottleRate() = default;  // "off": everything passes
  // "off", or a count, a slash and one of ns us ms s m h d. Throws std::invalid_argument.
  explicit ThrottleRate(std::string_view text);

  bool operator==(const ThrottleRate&) const = default;
  bool is_off() const { return off_; }
  double per_second() const;  // infinite when off, which makes it the highest rate

  unsigned windows_per_period() const;
  Seconds window() const { return period_ / windows_per_period(); }
  // Of the period's `index`th window. The remainder is spread, so that 14/s is not 10/s.
  std::uint64_t quota(unsigned index) const;
  double smoothing() const;  // the newest window's weight in the expected number of candidates

 private:
  bool off_ = true;
  std::uint64_t count_ = 0;
  Seconds period_{1};
};

// How far ahead the next success lies, if `target` of `population` succeed. `uniform` is in (0, 1).
std::uint64_t geometric_skip(double target, double population, double uniform);

// Reads no clock and takes no lock: the caller does both.
class Throttle {
 public:
  Throttle(ThrottleRate rate, std::uint64_t seed) : rate_(rate), generator_(seed, 0) {}

  const ThrottleRate& rate() const { return rate_; }
  bool offer(Seconds now);

 private:
  void open_window(Seconds now);
  void choose_next();

  ThrottleRate rate_;
  Generator generator_;
  std::uint64_t windows_ = 0;
  Seconds window_end_{};
  double population_ = 0;      // candidates expected in a window
  std::uint64_t offered_ = 0;  // in this window
  std::uint64_t wanted_ = 0;   // events that it may still accept
  std::uint64_t chosen_ = 0;   // the candidate that it will accept next
};

}  // namespace heapling
