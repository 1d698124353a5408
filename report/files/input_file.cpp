#include "heapling/report/files/input_file.h"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>

#include "heapling/support/text.h"

namespace heapling {

std::string read_file(const std::filesystem::path& path, Bytes most) {
  std::error_code error;
  const Bytes size{std::filesystem::file_size(path, error)};
  if (error) refuse_file(path, error.message());
  if (size > most) refuse_file(path, "it is too large: the limit is " + rounded_text(most));
  std::string text(size.count, '\0');
  if (!std::ifstream{path}.read(text.data(), std::ssize(text))) {
    refuse_file(path, std::generic_category().message(errno));
  }
  return text;
}

void refuse_file(const std::filesystem::path& path, std::string_view cause) {
  throw std::invalid_argument{fmt::format("cannot read '{}': {}", path.string(), cause)};
}

}  // namespace heapling
