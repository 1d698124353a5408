#include "heapling/lab/command.h"

#include <fmt/core.h>

#include <cerrno>
#include <iostream>
#include <new>
#include <stdexcept>
#include <system_error>

#include "heapling/report/output_file.h"
#include "heapling/report/table.h"
#include "heapling/support/text.h"

namespace heapling {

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
