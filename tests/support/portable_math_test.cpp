// The portable functions, against the C library's.
#include "heapling/support/portable_math.h"

#include <cmath>
#include <numbers>

#include "catch.h"

namespace {

namespace portable = heapling::portable;

bool close(double found, double wanted) {
  return std::abs(found - wanted) <= 1e-13 * std::abs(wanted);
}

TEST_CASE("the portable exponential and logarithm are accurate from tiny arguments to large") {
  for (int power = -160; power <= 20; ++power) {
    const double x = std::exp2(power / 4.0);
    CAPTURE(x);
    CHECK(close(portable::expm1(x), std::expm1(x)));
    CHECK(close(portable::expm1(-x), std::expm1(-x)));
    CHECK(close(portable::exp(-x), std::exp(-x)));
    CHECK(close(portable::log1p(x), std::log1p(x)));
    if (x < 1) CHECK(close(portable::log1p(-x), std::log1p(-x)));
    if (x < 1) CHECK(close(portable::log1p(x - 1), std::log1p(x - 1)));
  }
  CHECK(portable::expm1(0) == 0);
  CHECK(portable::expm1(-1e9) == -1);
  CHECK(portable::log1p(0) == 0);
}

TEST_CASE("the portable cosine and normal quantile are accurate over their ranges") {
  for (int i = 1; i < 10'000; i += 101) {
    for (const double part : {i / 1e4, 1 - (i / 1e4)}) {
      CAPTURE(part);
      const double angle = std::numbers::pi * ((2 * part) - 1);
      CHECK(std::abs(portable::cos(angle) - std::cos(angle)) < 1e-14);
      const double x = portable::normal_quantile(part);
      CHECK(std::abs((std::erfc(-x / std::numbers::sqrt2) / 2) - part) < 1e-14);
    }
  }
}

}  // namespace
