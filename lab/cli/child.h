// child.h: this same program, in a fresh process.
//
// Invariant "stopped with us": once this process is interrupted the child is told to stop, and it
// is always waited for.
#pragma once

#include <string>
#include <vector>

namespace heapling {

struct ChildEnd {
  int status = 0;  // as a shell gives it: 128 and the number of a signal that killed it
  std::string messages{};
};

// Drops what the child prints, and keeps the end of its standard error. Throws std::system_error.
ChildEnd run_child(std::vector<std::string> arguments);

}  // namespace heapling
