#include "heapling/lab/spec.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

namespace heapling {
namespace {

constexpr std::size_t kQuantiles = 1024;

double normal_quantile(double probability) {
  return std::numbers::sqrt2 * boost::math::erf_inv((2 * probability) - 1);
}

Bytes quantile(const Distribution& of, double probability) {
  using enum Distribution::Kind;
  if (of.kind == kUniform) return of.min + scaled(of.max - of.min, probability);
  if (of.kind == kExponential) return scaled(of.middle, -std::log1p(-probability));
  return scaled(of.middle, std::exp(of.sigma * normal_quantile(probability)));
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
