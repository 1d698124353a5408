#include "heapling/lab/spec.h"

#include <algorithm>

#include "heapling/support/portable_math.h"

namespace heapling {
namespace {

constexpr std::size_t kQuantiles = 1024;

Bytes quantile(const Distribution& of, double probability) {
  using enum Distribution::Kind;
  if (of.kind == kUniform) return of.min + scaled(of.max - of.min, probability);
  if (of.kind == kExponential) return scaled(of.middle, -portable::log1p(-probability));
  return scaled(of.middle, portable::exp(of.sigma * portable::normal_quantile(probability)));
}

}  // namespace

std::vector<Bytes> Distribution::values() const {
  std::vector<Bytes> all = choices;
  for (std::size_t i = 0; kind != Kind::kChoice && i < kQuantiles; ++i) {
    all.push_back(quantile(*this, (static_cast<double>(i) + 0.5) / kQuantiles));
  }
  for (Bytes& value : all) value = (std::clamp(value, min, max) + 4_B) / 8 * 8;
  return all;
}

}  // namespace heapling
