#include "heapling/lab/cli/interrupt.h"

#include <atomic>
#include <chrono>

#include "heapling/runtime/mutator.h"

namespace heapling {
namespace {

using Clock = std::chrono::steady_clock;

// When the first signal came, or 0. It publishes nothing else, so it is relaxed.
std::atomic<Clock::duration> first_signal{};
static_assert(decltype(first_signal)::is_always_lock_free);

void on_signal(int number) {
  const Clock::duration now = Clock::now().time_since_epoch();
  Clock::duration first{};
  if (first_signal.compare_exchange_strong(first, now, std::memory_order_relaxed)) return;
  if (now - first < std::chrono::seconds{1}) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

InterruptScope::InterruptScope() {
  first_signal.store({}, std::memory_order_relaxed);
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &previous_[i]);
    if (kSignals[i] == SIGHUP && previous_[i].sa_handler == SIG_IGN) continue;  // under `nohup`
    struct sigaction action{};
    action.sa_handler = kSignals[i] == SIGPIPE ? SIG_IGN : on_signal;
    action.sa_flags = SA_RESTART;
    sigaction(kSignals[i], &action, nullptr);
  }
}

InterruptScope::~InterruptScope() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &previous_[i], nullptr);
}

bool interrupted() { return first_signal.load(std::memory_order_relaxed) != Clock::duration{}; }

Abandonable::Abandonable(Mutator& m) : m_{m} {
  m.state().before_slow_allocation = [] {
    if (interrupted()) throw Abandoned{};
  };
}

Abandonable::~Abandonable() { m_.state().before_slow_allocation = nullptr; }

}  // namespace heapling
