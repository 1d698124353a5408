#include "heapling/lab/cli/progress.h"

#include <unistd.h>

#include <condition_variable>
#include <cstdlib>
#include <iostream>
#include <mutex>

namespace heapling {
namespace {

constexpr std::chrono::milliseconds kPeriod{200};
constexpr const char* kEraseLine = "\r\x1b[K";

void redraw(const std::stop_token& stop, const std::function<std::string()>& text) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any stopped;
  while (!stopped.wait_for(lock, stop, kPeriod, [&] { return stop.stop_requested(); })) {
    std::cerr << kEraseLine + text();
  }
  std::cerr << kEraseLine;
}

}  // namespace

ProgressLine::ProgressLine(std::function<std::string()> text) : thread_{redraw, std::move(text)} {}

bool ProgressLine::is_possible() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || std::string_view{terminal} != "dumb");
}

}  // namespace heapling
