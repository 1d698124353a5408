// units.h: sizes, times and rates as distinct types.
//
// Whatever crosses a folder's boundary is in bytes and seconds. A rate in words compared with a
// threshold in bytes hides a spike eightfold; here it does not compile.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>

namespace heapling {

// A span of time, or an instant as the span since the heap was created.
using Seconds = std::chrono::duration<double>;

struct Bytes {
  std::uint64_t count = 0;

  constexpr auto operator<=>(const Bytes&) const = default;
  constexpr Bytes& operator+=(Bytes more) {
    count += more.count;
    return *this;
  }
};

struct BytesPerSecond {
  double value = 0;

  constexpr auto operator<=>(const BytesPerSecond&) const = default;
};

constexpr Bytes operator+(Bytes a, Bytes b) { return {a.count + b.count}; }
// Stops at zero, since "what is left" is never negative.
constexpr Bytes operator-(Bytes a, Bytes b) { return {a > b ? a.count - b.count : 0}; }
constexpr Bytes operator*(Bytes size, std::uint64_t times) { return {size.count * times}; }
constexpr Bytes operator/(Bytes size, std::uint64_t parts) { return {size.count / parts}; }

constexpr double as_double(Bytes size) { return static_cast<double>(size.count); }

// Rounds down, and holds any amount, even NaN, within what a size can be.
constexpr Bytes to_bytes(double amount) {
  constexpr double kLargest = 0x1p62;
  if (!(amount > 0)) return {};
  return {static_cast<std::uint64_t>(amount < kLargest ? amount : kLargest)};
}

constexpr Bytes scaled(Bytes size, double factor) { return to_bytes(as_double(size) * factor); }
constexpr Bytes percent_of(Bytes size, double percent) {
  return to_bytes(as_double(size) * percent / 100);
}

// The share of `whole` that `part` is; 0 of an empty whole.
constexpr double share(Bytes part, Bytes whole) {
  return whole.count == 0 ? 0 : as_double(part) / as_double(whole);
}

constexpr BytesPerSecond operator/(Bytes size, Seconds span) {
  return {as_double(size) / span.count()};
}
constexpr Seconds operator/(Bytes size, BytesPerSecond rate) {
  return Seconds{as_double(size) / rate.value};
}
constexpr Bytes operator*(BytesPerSecond rate, Seconds span) {
  return to_bytes(rate.value * span.count());
}

inline namespace literals {
constexpr Bytes operator""_B(unsigned long long count) { return {count}; }
constexpr Bytes operator""_KiB(unsigned long long count) { return {count << 10U}; }
constexpr Bytes operator""_MiB(unsigned long long count) { return {count << 20U}; }
constexpr Bytes operator""_GiB(unsigned long long count) { return {count << 30U}; }
}  // namespace literals

}  // namespace heapling
