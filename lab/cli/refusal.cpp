#include "heapling/lab/cli/refusal.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "heapling/report/terminal/table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

// Levenshtein's, a row at a time.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, diagonal + 1, row[j] + 1});
    }
  }
  return row.back();
}

std::size_t distance(std::string_view typed, std::string_view name) {
  return edit_distance(lower_case(typed.substr(0, 256)), lower_case(name));
}

}  // namespace

std::string_view nearest(std::string_view typed, const std::vector<std::string_view>& names) {
  return std::ranges::min(names, {}, [&](std::string_view name) { return distance(typed, name); });
}

std::string suggestion(std::string_view typed, const std::vector<std::string_view>& names) {
  constexpr std::size_t kMostListed = 16;
  const std::string_view name = nearest(typed, names);
  if (2 * distance(typed, name) <= name.size()) return fmt::format("did you mean '{}'?", name);
  if (names.size() > kMostListed) return fmt::format("the nearest is '{}'", name);
  return fmt::format("the nearest is '{}', of {}", name, fmt::join(names, ", "));
}

void refuse(std::string_view option, std::string_view text, std::string_view range) {
  throw std::invalid_argument{fmt::format("{} cannot be '{}': it takes {}", option, text, range)};
}

std::uint64_t count_within(std::string_view option, std::string_view text, std::uint64_t least,
                           std::uint64_t most) {
  const std::optional<std::uint64_t> count = parse_count(text);
  if (count && *count >= least && *count <= most) return *count;
  refuse(option, text, fmt::format("a whole number from {} to {}", grouped(least), grouped(most)));
}

Seconds time_within(std::string_view option, std::string_view text, Seconds least, Seconds most) {
  const std::optional<Seconds> time = parse_time(text);
  if (time && *time >= least && *time <= most) return *time;
  refuse(option, text,
         fmt::format("a time from {} to {}, such as 500ms or 10s", exact_text(least),
                     exact_text(most)));
}

VariedSetting split_assignment(std::string_view option, std::string_view text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) refuse(option, text, "NAME=VALUE");
  return {std::string{text.substr(0, equals)}, std::string{text.substr(equals + 1)}};
}

}  // namespace heapling
