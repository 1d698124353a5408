// portable_math.h: exponentials, logarithms and cosines that give the same bits on every machine.
//
// IEEE 754 fixes the result of +, -, *, / and the square root, but not that of std::exp or
// std::log, whose last bit depends on the C library and the processor. One bit can change a
// decision, and a schedule would then no longer replay. These use only the fixed operations.
#pragma once

#include <numbers>

namespace heapling::portable {

// Adds terms until they no longer change the sum. `next` makes term n from term n - 1.
constexpr double sum_series(double first, auto next) {
  double sum = first;
  double term = next(first, 1);
  for (int n = 2; sum + term > sum || sum + term < sum; ++n) {
    sum += term;
    term = next(term, n);
  }
  return sum;
}

// e^x - 1, for a finite x. It stays accurate where x is near 0.
constexpr double expm1(double x) {
  int halvings = 0;
  for (; x > 0.25 || x < -0.25; ++halvings) x /= 2;
  double result = sum_series(x, [x](double term, int n) { return term * (x / (n + 1)); });
  for (; halvings > 0; --halvings) result *= result + 2;
  return result;
}

constexpr double exp(double x) { return x < 0 ? 1 / (1 + expm1(-x)) : 1 + expm1(x); }

// ln(1 + x), for a finite x above -1. It is 2 artanh(x / (2 + x)), which has a quick series near 0.
constexpr double log1p(double x) {
  int doublings = 0;
  for (; x > 0.5; ++doublings) x = (x - 1) / 2;
  for (; x < -0.5 && x > -1; --doublings) x = (2 * x) + 1;
  const double ratio = x / (2 + x);
  const double artanh = sum_series(ratio, [ratio](double term, int n) {
    return term * ratio * ratio * ((2 * n) - 1) / ((2 * n) + 1);
  });
  return (2 * artanh) + (doublings * std::numbers::ln2);
}

// For x between -pi and pi.
constexpr double cos(double x) {
  return sum_series(1, [x](double term, int n) { return -term * x * x / (2 * n * ((2 * n) - 1)); });
}

// The x below which the standard normal distribution has this probability, by Newton's method.
// Accurate for probabilities between 0.0001 and 0.9999.
constexpr double normal_quantile(double probability) {
  double x = 0;
  for (int step = 0; step < 16; ++step) {
    const double density = exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    // The area under the curve from 0 to x is density * width.
    const double width =
        sum_series(x, [x](double term, int n) { return term * x * x / (2 * n + 1); });
    x += ((probability - 0.5) / density) - width;
  }
  return x;
}

}  // namespace heapling::portable
