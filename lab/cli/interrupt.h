// interrupt.h: Ctrl-C as a request to stop, so that outputs are still written.
//
// Another signal, a second or more after the first, ends the process. Sooner than that it is an
// echo: `timeout` signals both the process and its group.
#pragma once

#include <array>
#include <csignal>
#include <stdexcept>

namespace heapling {

class Mutator;

// While one lives, SIGINT, SIGTERM and SIGHUP only set a flag, and a closed pipe is a failed write.
class InterruptScope {
 public:
  InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};
  std::array<struct sigaction, kSignals.size()> previous_{};
};

bool interrupted();

class Abandoned : public std::runtime_error {
 public:
  Abandoned() : runtime_error{"interrupted while setting up, before any request"} {}
};

// For set-up, which has no requests to stop between. While one lives, the thread's next refill
// after a signal throws Abandoned.
class Abandonable {
 public:
  explicit Abandonable(Mutator& m);
  Abandonable(const Abandonable&) = delete;
  Abandonable& operator=(const Abandonable&) = delete;
  ~Abandonable();

 private:
  Mutator& m_;
};

}  // namespace heapling
