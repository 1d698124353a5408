// input_file.h: a file that the user named, read whole.
//
// One that is too large is refused by its size, without being read.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "heapling/support/units.h"

namespace heapling {

// These throw std::invalid_argument: "cannot read 'a.toml': No such file or directory".
std::string read_file(const std::filesystem::path& path, Bytes most);
[[noreturn]] void refuse_file(const std::filesystem::path& path, std::string_view cause);

}  // namespace heapling
