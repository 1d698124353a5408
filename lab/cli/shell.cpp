#include "heapling/lab/cli/shell.h"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace heapling {
namespace {

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view{"-_=./:,+"}.find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string{word};
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string{R"('\'')"} : std::string{c};
  return quoted + "'";
}

}  // namespace

std::string shell_command(const std::vector<std::string>& arguments, const char* program) {
  std::string command = shell_word(program);
  for (const std::string& argument : arguments) command += ' ' + shell_word(argument);
  return command;
}

}  // namespace heapling
