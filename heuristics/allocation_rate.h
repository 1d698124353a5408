// allocation_rate.h: how fast memory is going, over the long run and in the last moments.
//
// A sample is the difference of two readings of a counter that never resets, weighted by the time
// between them. Cycles neither force nor restart slow samples.
#pragma once

#include <optional>

#include "heapling/heuristics/observation.h"
#include "heapling/heuristics/series.h"
#include "heapling/support/settings/tuning.h"

namespace heapling {

struct RateSample {
  Seconds end{};
  Seconds span{};
  Bytes bytes{};
  bool coarse = false;  // too few refills to tell a change of rate from where they happened to fall

  BytesPerSecond rate() const { return bytes / span; }
};

// Cuts the allocation counter into samples.
class SampleClock {
 public:
  explicit SampleClock(unsigned refills) : refills_{refills} {}

  // A sample lasts `period`, or up to `longest` if it needs to in order to see several refills.
  std::optional<RateSample> take(const Observation& heap, Seconds period, Seconds longest);
  void restart(const Observation& heap) { last_ = heap; }

 private:
  unsigned refills_;
  std::optional<Observation> last_;
};

// The long run.
class SlowRate {
 public:
  explicit SlowRate(const Tuning& tuning)
      : samples_{tuning.slow_samples}, rate_{tuning.decay_factor}, means_{tuning.decay_factor} {}

  void add(const RateSample& sample, Seconds period);
  bool known() const { return !rate_.empty(); }
  // The margin counts deviations of the running mean, not of the samples.
  BytesPerSecond average(double margin) const {
    return {rate_.mean() + margin * means_.deviation()};
  }
  // Whether `rate` is over `threshold` deviations above the samples added so far.
  bool is_spike(BytesPerSecond rate, double threshold) const;

 private:
  Recent<Reading> samples_;
  Spread spread_;
  DecayingAverage rate_;
  DecayingAverage means_;
};

// Allocation that starts at `rate` and speeds up steadily.
struct Surge {
  BytesPerSecond rate{};
  double acceleration = 0;  // bytes per second squared

  Bytes consumption(Seconds horizon) const {
    return to_bytes((rate.value + acceleration * horizon.count() / 2) * horizon.count());
  }
};

// The last moments.
class FastRate {
 public:
  explicit FastRate(const Tuning& tuning);

  void add(const RateSample& sample);
  void clear() { samples_.clear(); }
  // The mean of the newest few samples, once there are more than those.
  std::optional<BytesPerSecond> momentary() const;
  // The line through the samples, if it rises by more than noise would make it. Their mean must
  // reach `average`, or the rise is only a recovery from a quiet spell.
  std::optional<Surge> accelerating(BytesPerSecond average) const;

 private:
  std::size_t fitted_;
  std::size_t momentary_;
  Recent<Reading> samples_;
};

}  // namespace heapling
