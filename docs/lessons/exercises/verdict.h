// verdict.h: how every check reports: a line for each thing tried, then the exit status.
#pragma once

#include <fmt/format.h>

#include <string_view>

class Verdict {
 public:
  void add(bool passed, std::string_view what) {
    fmt::print("{}  {}\n", passed ? "ok  " : "FAIL", what);
    solved_ = solved_ && passed;
  }
  int announce() const {
    fmt::print("{}\n", solved_ ? "Solved." : "Not solved yet.");
    return solved_ ? 0 : 1;
  }

 private:
  bool solved_ = true;
};
