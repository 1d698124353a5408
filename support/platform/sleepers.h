// sleepers.h: a lock with threads that sleep on it, each until a condition of its own is true.
//
// A condition variable would wake them all to look, and thousands of threads would then fight for
// the lock at once. Here the waker looks for them, and wakes them one at a time, oldest first.
#pragma once

#include <condition_variable>
#include <functional>

#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

// Every call needs the lock held.
class Sleepers : public Lock {
 public:
  using Lock::Lock;

  // Until a waker has found `ready` true. It may be false again by the time that this returns.
  void sleep(const std::function<bool()>& ready) {
    Sleeper me{ready};
    *end_ = &me;
    end_ = &me.next;
    while (!me.woken) scheduler_.wait(me.condition, mutex_, kForever);
  }

  // Something has changed, so wake_next() should begin again with the oldest.
  void look_again() { unseen_ = &first_; }

  // Wakes the next thread that is ready. Each should call this in its turn.
  void wake_next() {
    while (*unseen_ != nullptr && !(*unseen_)->ready()) unseen_ = &(*unseen_)->next;
    Sleeper* sleeper = *unseen_;
    if (sleeper == nullptr) return;
    *unseen_ = sleeper->next;
    if (sleeper->next == nullptr) end_ = unseen_;
    sleeper->woken = true;
    scheduler_.notify_all(sleeper->condition);
  }

 private:
  // On its thread's stack, so that going to sleep needs no memory.
  struct Sleeper {
    const std::function<bool()>& ready;
    Sleeper* next = nullptr;
    bool woken = false;
    std::condition_variable condition{};
  };

  Sleeper* first_ = nullptr;
  Sleeper** end_ = &first_;
  Sleeper** unseen_ = &first_;
};

}  // namespace heapling::core
