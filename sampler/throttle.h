// throttle.h: lets through a given number of events a second, spread evenly over the bytes.
//
// Time is cut into windows, each with a quota. Nobody knows how many candidates a window will have
// until it ends, so the throttle holds them and chooses then. It has one way to make them fewer:
// two neighbours merge. One survives, with a chance in proportion to its weight, and takes both
// weights.
//
//   A:3  B:1   becomes   A:4 three times in four,   or B:4 one time in four
//
// On average A still weighs 3 and B still weighs 1, and their sum is always 4.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "heapling/sampler/poisson.h"
#include "heapling/sampler/recorded_event.h"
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

 private:
  bool off_ = true;
  std::uint64_t count_ = 0;
  Seconds period_{1};
};

// A candidate for the recordings. Those that are not allocation samples weigh 1 each.
struct WeightedEvent {
  EventType type{};
  Seconds time{};
  std::uint32_t thread = 0;
  Bytes weight{1};
  RecordedEvent event{};
};

// Reads no clock and takes no lock: the caller does both. A window accepts no more than its quota,
// plus what the earlier windows of the same second left unused.
class Throttle {
 public:
  enum class Verdict : std::uint8_t {
    kRefused,   // the window has no quota left
    kLost,      // it merged with its thread's last candidate, which survived
    kReplaces,  // it merged with that one, and survived
    kJoins,     // it is held as it is
  };

  // Appends the candidates that it accepts to `accepted`.
  Throttle(ThrottleRate rate, std::uint64_t seed, std::vector<WeightedEvent>& accepted)
      : rate_(rate), generator_(seed, 0), accepted_(accepted) {}

  const ThrottleRate& rate() const { return rate_; }

  // In two steps, so that the caller need take a stack only for a candidate that is to be held.
  Verdict offer(Seconds now, std::uint32_t thread, Bytes weight);
  void hold(WeightedEvent candidate, Verdict verdict);

  // Ends the window if its time is up.
  void advance(Seconds now);
  // Chooses among those held so far, and keeps a share of the quota for the rest of the window.
  void flush(Seconds now);
  // Chooses among those held, when no more will come.
  void finish();

 private:
  bool has_room(Seconds now);
  std::vector<WeightedEvent>::reverse_iterator last_of(std::uint32_t thread);
  bool absorb(WeightedEvent& earlier, Bytes weight);
  void thin(std::uint64_t count);
  void accept(std::uint64_t count);

  ThrottleRate rate_;
  Generator generator_;
  std::vector<WeightedEvent>& accepted_;
  std::uint64_t windows_ = 0;
  Seconds window_end_{};
  std::uint64_t wanted_ = 0;  // events that this window may still accept
  std::vector<WeightedEvent> held_;
  Bytes held_weight_;
  Seconds held_since_{};
  Bytes spacing_;  // the last whole window's weight, for each event that it could accept
};

}  // namespace heapling
