#include "heapling/sampler/poisson.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "heapling/support/portable_math.h"

namespace heapling {
namespace {

constexpr unsigned kTableBits = 10;
constexpr std::size_t kTableSize = std::size_t{1} << kTableBits;

// Each entry is taken at the middle of its cell, so that the errors cancel in the mean gap.
constexpr auto kLogTable = [] {
  std::array<double, kTableSize> table{};
  for (std::size_t i = 0; i < kTableSize; ++i) {
    table[i] = portable::log1p((static_cast<double>(i) + 0.5) / kTableSize) / std::numbers::ln2;
  }
  return table;
}();

// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EB;
  return x ^ (x >> 31U);
}

}  // namespace

double fast_log2(double x) {
  constexpr unsigned kMantissaBits = 52;
  constexpr int kExponentBias = 1023;
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const int exponent = static_cast<int>(bits >> kMantissaBits) - kExponentBias;
  return exponent + kLogTable[(bits >> (kMantissaBits - kTableBits)) % kTableSize];
}

Generator::Generator(std::uint64_t seed, std::uint32_t stream)
    : state_(mix(mix(seed) + stream + 1)) {}

std::uint32_t Generator::next() {
  constexpr unsigned kStateBits = 48;
  state_ = (0x5DEECE66D * state_ + 11) % (std::uint64_t{1} << kStateBits);
  return static_cast<std::uint32_t>(state_ >> (kStateBits - kBits)) + 1;
}

Bytes gap_for(std::uint32_t draw, Bytes interval) {
  // -ln(draw / 2^26). The table overshoots at the largest draw, which would make this negative.
  const double exponential = std::numbers::ln2 * std::max(0.0, Generator::kBits - fast_log2(draw));
  return to_bytes(1 + as_double(interval) * exponential);
}

Weight weight_of(Bytes size, Bytes interval) {
  const double chance = interval == 0_B ? 1 : -portable::expm1(-share(size, interval));
  return {.bytes = as_double(size) / chance, .objects = 1 / chance};
}

void PoissonSampler::restart(std::optional<Bytes> interval, Bytes position) {
  interval_ = interval;
  next_sample_ = interval ? position + gap_for(generator_.next(), *interval) : kNever;
}

Weight PoissonSampler::take(Bytes size, Bytes position_after) {
  const Weight weight = weight_of(size, interval_.value_or(0_B));
  restart(interval_, position_after);
  return weight;
}

}  // namespace heapling
