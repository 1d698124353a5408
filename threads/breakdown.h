// breakdown.h: stops a heap for good, when the verifier or a user's code throws where nobody can
// catch it. Every later safepoint throws the same exception.
#pragma once

#include <atomic>
#include <exception>

#include "heapling/threads/safepoint.h"

namespace heapling::core {

class Breakdown {
 public:
  explicit Breakdown(Safepoint& safepoint) : safepoint_(safepoint) {}

  // With the exception that is being handled.
  void break_down() {
    if (breaking_.exchange(true, std::memory_order_relaxed)) return;
    failure_ = std::current_exception();
    broken_.store(true, std::memory_order_release);
    safepoint_.for_each_thread(
        [](MutatorState& thread) { thread.interrupt(MutatorState::kEveryPoll); });
    safepoint_.wake_all();
  }
  bool broken() const { return broken_.load(std::memory_order_acquire); }
  void throw_if_broken() const {
    if (broken()) std::rethrow_exception(failure_);
  }

 private:
  Safepoint& safepoint_;
  // Pairing "broken": break_down() releases the exception to broken().
  std::atomic<bool> broken_{false};
  std::atomic<bool> breaking_{false};  // only picks who writes the exception, so relaxed
  std::exception_ptr failure_;
};

}  // namespace heapling::core
