// progress.h: one line on the terminal that says how far a run has come.
//
// It has a thread of its own and never calls the heap, so a schedule runs the same with a terminal
// as without.
#pragma once

#include <functional>
#include <string>
#include <thread>

namespace heapling {

class ProgressLine {
 public:
  // Shows what `text` returns, on standard error, five times a second until it is destroyed.
  explicit ProgressLine(std::function<std::string()> text);

  // Whether standard error is a terminal that can redraw a line.
  static bool is_possible();

 private:
  std::jthread thread_;
};

}  // namespace heapling
