#include "heapling/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <span>

namespace heapling {
namespace {

struct Unit {
  std::string_view name;
  double worth;
};

constexpr std::array<Unit, 5> kSizeUnits{
    {{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}}};
constexpr std::array<Unit, 4> kTimeUnits{{{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}}};
constexpr std::array<Unit, 5> kOtherTimeUnits{
    {{"", 1}, {"µs", 1e-6}, {"m", 60}, {"min", 60}, {"h", 3600}}};

// A number, and in lower case whatever follows it.
struct Quantity {
  double number;
  std::string unit;
};

std::optional<Quantity> parse_quantity(std::string_view text) {
  text = trimmed(text);
  double number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || !std::isfinite(number) || std::signbit(number)) return std::nullopt;
  return Quantity{number, lower_case(trimmed({rest, text.end()}))};
}

// The largest of `units` of which there is at least one in `amount`, once rounded.
Unit fitting(std::span<const Unit> units, double amount) {
  while (units.size() > 1 && amount < units.back().worth * 0.9995) {
    units = units.first(units.size() - 1);
  }
  return units.back();
}

std::string three_figures(std::span<const Unit> units, double amount) {
  const Unit unit = fitting(units, amount);
  const double count = amount / unit.worth;
  const bool whole = count >= 99.95 || unit.name == units.front().name;
  const int decimals = count >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", count, whole ? 0 : decimals, unit.name);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  std::string digits{trimmed(text)};
  // Only before a group of three, so that "1,5" is not fifteen.
  for (std::size_t tail = 3; tail + 1 < digits.size(); tail += 3) {
    const std::size_t at = digits.size() - tail - 1;
    if (digits[at] == ',' || digits[at] == '_') digits.erase(at, 1);
  }
  const std::string_view all = digits;
  std::uint64_t count = 0;
  const auto [rest, error] = std::from_chars(all.begin(), all.end(), count);
  if (error != std::errc{} || rest != all.end()) return std::nullopt;
  return count;
}

std::optional<double> parse_number(std::string_view text) {
  const auto quantity = parse_quantity(text);
  if (!quantity || !quantity->unit.empty()) return std::nullopt;
  return quantity->number;
}

std::optional<Bytes> parse_size(std::string_view text) {
  const auto quantity = parse_quantity(text);
  if (!quantity) return std::nullopt;
  const std::string typed = quantity->unit.empty() ? "b" : quantity->unit;
  for (const Unit& unit : kSizeUnits) {
    const std::string name = lower_case(unit.name);
    const std::string letter = name.substr(0, 1);
    if (typed != name && typed != letter && (letter == "b" || typed != letter + "b")) continue;
    const double bytes = quantity->number * unit.worth;
    const bool part_of_a_byte = letter == "b" && bytes != std::floor(bytes);
    if (bytes < 0x1p62 && !part_of_a_byte) return to_bytes(bytes);
  }
  return std::nullopt;
}

std::optional<Seconds> parse_time(std::string_view text) {
  const auto quantity = parse_quantity(text);
  if (!quantity) return std::nullopt;
  for (const auto units : {std::span<const Unit>{kTimeUnits}, {kOtherTimeUnits}}) {
    const auto unit = std::ranges::find(units, quantity->unit, &Unit::name);
    if (unit == units.end()) continue;
    // A millionth is not exact in binary and a million is: 100us must equal 100e-6.
    if (unit->worth < 1) return Seconds{quantity->number / std::round(1 / unit->worth)};
    return Seconds{quantity->number * unit->worth};
  }
  return std::nullopt;
}

std::string exact_text(Bytes size) {
  std::string_view letter;
  for (const Unit& unit : std::span{kSizeUnits}.subspan(1)) {
    if (size.count == 0 || size.count % 1024 != 0) break;
    size = size / 1024;
    letter = unit.name.substr(0, 1);
  }
  return fmt::format("{}{}", size.count, letter);
}

std::string exact_text(Seconds time) {
  if (time == Seconds{}) return "0";
  const Unit unit = fitting(kTimeUnits, time.count());
  return fmt::format("{:.12g}{}", time.count() / unit.worth, unit.name);
}

std::string rounded_text(Bytes size) { return three_figures(kSizeUnits, as_double(size)); }

std::string rounded_text(Seconds time) {
  return time == Seconds{} ? "0 s" : three_figures(kTimeUnits, time.count());
}

}  // namespace heapling
