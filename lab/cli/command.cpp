#include "heapling/lab/cli/command.h"

#include <fmt/format.h>

#include <cerrno>
#include <iostream>
#include <new>
#include <system_error>

#include "heapling/report/files/output_file.h"
#include "heapling/support/errors.h"
#include "heapling/support/platform/limits.h"

namespace heapling {

bool is_shortage(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const std::system_error*>(&error)) {
    return refusal->code() == std::errc::not_enough_memory ||
           refusal->code() == std::errc::resource_unavailable_try_again;
  }
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
}

std::string message_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) == nullptr ||
      dynamic_cast<const OutOfMemory*>(&error) != nullptr) {
    return error.what();
  }
  return "out of memory outside the heap: ask for a smaller --heap, or " + advice_on_memory();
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
