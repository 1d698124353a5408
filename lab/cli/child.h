// child.h: this same program, in a fresh process.
//
// Once this process is interrupted the child is told to stop, and it is always waited for. If this
// process is killed, so is the child.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace heapling {

struct ChildEnd {
  int status = 0;  // as a shell gives it: 128 and the number of a signal that killed it
  std::string messages{};
};

// A file that a child writes for us to read. It is in no folder, so it cannot be left behind.
class Handover {
  const int descriptor_;  // which children inherit

 public:
  explicit Handover(const char* name);  // throws std::system_error
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover();

  const std::filesystem::path path;
};

// Drops what the child prints, and keeps the end of its standard error. Throws std::system_error.
ChildEnd run_child(std::vector<std::string> arguments);

}  // namespace heapling
