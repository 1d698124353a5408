// scheduler.h: the seam between the runtime and whatever runs its threads.
//
// Every thread start, wait and clock read of the runtime comes through here. That is all it takes
// to run the same collector on OS threads, or as fibers under a virtual clock in an order that one
// number decides. Fast paths never touch it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <string>

#include "heapling/support/errors.h"
#include "heapling/support/units.h"

namespace heapling::core {

constexpr auto kRelaxed = std::memory_order_relaxed;

constexpr Seconds kForever{std::numeric_limits<double>::infinity()};

// What virtual time charges for. Any switch point costs kStep besides.
namespace cost {
constexpr Seconds kStep{10e-9};
constexpr Seconds kPause{1e-6};
constexpr Seconds kSystemCall{1e-6};
constexpr Seconds kByteAllocated{0.5e-9};
constexpr Seconds kByteMarked{0.25e-9};
constexpr Seconds kByteCopied{0.5e-9};
}  // namespace cost

constexpr const char* kForkedHeap =
    "a heap was used in a child of fork(), which has none of its threads. Call exec or _exit in "
    "the child, or make a new Heap there";

class Scheduler {
 public:
  // A running thread. Destroying it waits for its end.
  class Task {
   public:
    virtual ~Task() = default;
  };

  virtual ~Scheduler() = default;

  virtual std::unique_ptr<Task> start(const std::string& name, std::function<void()> body) = 0;
  virtual Seconds now() = 0;
  // How long the calling thread has spent on a processor. Unlike now(), it stands still while
  // other threads run in its place.
  virtual Seconds processor_time() = 0;
  // Takes a mutex that has just been found held.
  virtual void acquire(std::mutex& mutex) = 0;
  // May return early, as any wait on a condition may.
  virtual void wait(std::condition_variable& condition, std::mutex& held, Seconds deadline) = 0;
  virtual void notify_all(std::condition_variable& condition) = 0;
  // One turn of a loop that waits, without sleeping, for another thread or for the clock.
  virtual void relax() = 0;
  // The same, for a thread that may be waiting for this very processor.
  virtual void yield() { relax(); }
  // Whether the calling OS thread is one that this scheduler can run.
  virtual bool runs_this_thread() const = 0;
  // Whether this is a child of fork(), in which the threads that it started do not exist.
  virtual bool forked() const { return false; }
  void throw_if_forked() const {
    if (forked()) throw UsageError{kForkedHeap};
  }

  // A switch point: a place where the deterministic scheduler may run another thread.
  void step(Seconds work = {}) {
    if (deterministic_) [[unlikely]]
      switch_point(work);
  }
  void step(Seconds per_byte, Bytes size) {
    if (deterministic_) [[unlikely]]
      switch_point(per_byte * size.count);
  }
  // Waits for something that is likely to happen sooner than a sleeping thread could be woken.
  template <class Predicate>
  bool spin_until(Predicate ready) {
    constexpr Seconds kPatience{50e-6};
    if (ready()) return true;
    if (deterministic_) return false;
    for (const Seconds deadline = now() + kPatience; now() < deadline; relax()) {
      if (ready()) return true;
    }
    return false;
  }
  bool deterministic() const { return deterministic_; }

 protected:
  explicit Scheduler(bool deterministic) : deterministic_(deterministic) {}
  virtual void switch_point(Seconds work) = 0;

 private:
  bool deterministic_;
};

std::unique_ptr<Scheduler> make_os_scheduler();
std::unique_ptr<Scheduler> make_deterministic_scheduler(std::uint64_t schedule);

// A mutex whose waits go through the scheduler. Use it with std::scoped_lock.
class Lock {
 public:
  explicit Lock(Scheduler& scheduler) : scheduler_(scheduler) {}

  void lock() {
    if (!mutex_.try_lock()) scheduler_.acquire(mutex_);
  }
  bool try_lock() { return mutex_.try_lock(); }
  void unlock() { mutex_.unlock(); }

 protected:
  Scheduler& scheduler_;
  std::mutex mutex_;
};

// A lock with a condition to wait on. Both calls need the lock held.
class Monitor : public Lock {
 public:
  using Lock::Lock;

  // Returns whether `ready` came true before the deadline.
  template <class Predicate>
  bool wait_until(Predicate ready, Seconds deadline = kForever) {
    while (!ready()) {
      if (deadline != kForever && scheduler_.now() >= deadline) return false;
      scheduler_.wait(condition_, mutex_, deadline);
    }
    return true;
  }
  void notify_all() { scheduler_.notify_all(condition_); }

 private:
  std::condition_variable condition_;
};

}  // namespace heapling::core
