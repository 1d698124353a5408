// poisson.h: picks the allocations that stand for all the others.
//
// The gaps between samples are exponential with mean M, so an object of s bytes is picked with
// probability p = 1 - exp(-s / M), whatever came before it. Counted as 1 / p objects, it adds to
// any sum, on average, exactly what it would have added if all were counted.
//
// A constant gap would lock onto a loop and see only one of its allocations. A weight of M for
// every sample would count an object of 8 M as an eighth of itself.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "heapling/support/units.h"

namespace heapling {

constexpr Bytes kDefaultSampleInterval = 512_KiB;

// log2 of a positive normal number to within 0.000705, from its exponent and a table.
double fast_log2(double x);

// The 48-bit linear congruential generator of drand48. Each thread has its own.
class Generator {
 public:
  static constexpr unsigned kBits = 26;

  explicit constexpr Generator(std::uint64_t state) : state_(state) {}
  // Hashes the two, since neighbouring states give related draws and small ones a huge first gap.
  Generator(std::uint64_t seed, std::uint32_t stream);

  // Uniform in 1..2^kBits.
  std::uint32_t next();

 private:
  std::uint64_t state_;
};

// Turns a uniform draw into an exponential gap of at least one byte.
Bytes gap_for(std::uint32_t draw, Bytes interval);

// What one sample stands for.
struct Weight {
  double bytes = 0;
  double objects = 0;
};

Weight weight_of(Bytes size, Bytes interval);

// One thread's sampler. A position is the thread's lifetime total of allocated bytes, inside TLABs
// and outside, so the way that an object is allocated cannot change its chance.
class PoissonSampler {
 public:
  static constexpr Bytes kNever{std::numeric_limits<std::uint64_t>::max()};

  PoissonSampler(std::uint64_t seed, std::uint32_t thread_ordinal)
      : generator_(seed, thread_ordinal) {}

  // Draws a gap from `position`. No interval is off; an interval of 0 samples everything.
  void restart(std::optional<Bytes> interval, Bytes position);

  // The allocation that ends at or beyond this position is sampled.
  Bytes next_sample() const { return next_sample_; }
  std::optional<Bytes> interval() const { return interval_; }

  // Weighs that allocation, and draws the next gap from its end: the distribution has no memory,
  // so carrying the overshoot forward would sample too often.
  Weight take(Bytes size, Bytes position_after);

 private:
  Generator generator_;
  std::optional<Bytes> interval_;
  Bytes next_sample_ = kNever;
};

}  // namespace heapling
