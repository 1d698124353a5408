#include "heapling/lab/command.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <iostream>
#include <new>
#include <numeric>
#include <stdexcept>
#include <system_error>

#include "heapling/report/output_file.h"
#include "heapling/report/table.h"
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

}  // namespace

std::string suggestion(std::string_view typed, const std::vector<std::string_view>& names) {
  constexpr std::size_t kMostListed = 16;
  const std::string word = lower_case(typed.substr(0, 256));
  const auto distance = [&](std::string_view name) {
    return edit_distance(word, lower_case(name));
  };
  const std::string_view nearest = std::ranges::min(names, {}, distance);
  if (2 * distance(nearest) <= nearest.size()) return fmt::format("did you mean '{}'?", nearest);
  if (names.size() > kMostListed) return fmt::format("the nearest is '{}'", nearest);
  return fmt::format("the nearest is '{}', of {}", nearest, fmt::join(names, ", "));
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

bool is_shortage(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const std::system_error*>(&error)) {
    return refusal->code() == std::errc::not_enough_memory ||
           refusal->code() == std::errc::resource_unavailable_try_again;
  }
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
}

void print(std::string_view text) {
  OutputFile out{"/dev/stdout"};
  out.stream() << text;
  out.commit();
}

void complain(std::string_view message) {
  std::cerr << fmt::format("{}: {}\n", program_invocation_short_name, message);
}

}  // namespace heapling
