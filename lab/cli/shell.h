// shell.h: a command as one would type it.
//
// A POSIX shell splits it into exactly the words given, and expands none of them.
#pragma once

#include <cerrno>
#include <string>
#include <vector>

namespace heapling {

std::string shell_command(const std::vector<std::string>& arguments,
                          const char* program = program_invocation_short_name);

}  // namespace heapling
