// --watch
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <stdexcept>

#include "heapling/heapling.h"
#include "heapling/lab/cli/progress.h"
#include "heapling/lab/outputs/output.h"
#include "heapling/report/terminal/dashboard.h"

namespace heapling {
namespace {

// Asked at each redraw, since the window may have been resized.
Screen screen_now() {
  const char* no_colour = std::getenv("NO_COLOR");
  Screen screen{.colour = no_colour == nullptr || *no_colour == '\0'};
  winsize size{};
  // NOLINTNEXTLINE(*-vararg)
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 && size.ws_row > 0) {
    screen.columns = size.ws_col - 1;  // writing in the last one would wrap some terminals
    screen.rows = size.ws_row;
  }
  return screen;
}

class WatchOutput final : public Output {
 public:
  explicit WatchOutput(const Experiment& experiment)
      : dashboard_{experiment.program.name, experiment.resolved_settings()} {}

  void begin(Heap& heap) override {
    heap.add_listener(dashboard_);
    redrawing_.emplace([this] {
      const std::string text = picture();
      return fmt::format("{}\x1b[{}A", text, std::ranges::count(text, '\n'));  // back to its top
    });
  }
  // The last picture stays, above the summary.
  void end(Heap& /*heap*/) override {
    redrawing_.reset();
    std::cerr << picture() << '\n';
  }
  void commit(const RunResult& /*result*/) override {}

 private:
  // It erases what was to the right of it and below.
  std::string picture() const {
    std::string text;
    for (const std::string& line : dashboard_.lines(screen_now())) text += line + "\x1b[K\n";
    return text + "\x1b[J";
  }

  Dashboard dashboard_;
  std::optional<ProgressLine> redrawing_;
};

}  // namespace

std::unique_ptr<Output> watch_output(const Experiment& experiment) {
  if (!ProgressLine::is_possible()) {
    throw std::invalid_argument{
        "--watch needs standard error to be a terminal. --report FILE records the same map"};
  }
  return std::make_unique<WatchOutput>(experiment);
}

}  // namespace heapling
