// safepoint.h: stops the mutators for a pause.
//
// A pause runs only while no mutator does. One that is blocked counts as having arrived, and cannot
// leave its blocking scope until the pause is over.
//
// Invariant "no lost request": nobody signals that a pause is wanted. They change some state and
// poke(), which asks under the one lock whether a pause is due; and that is asked again after
// every pause.
//
// The last thread to arrive runs the pause, so no pause waits for a collector thread to wake.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "heapling/support/platform/scheduler.h"
#include "heapling/threads/mutator_state.h"

namespace heapling::core {

class Safepoint {
 public:
  class Client {
   public:
    virtual ~Client() = default;
    // Never called during a pause. A yes is followed by exactly one run_pause().
    virtual bool pause_due() = 0;
    // `runner` is null on a thread that is not a mutator.
    virtual void run_pause(Seconds requested, const MutatorState* runner) = 0;
  };

  Safepoint(Scheduler& scheduler, unsigned cpus)
      : scheduler_(scheduler), cpus_(cpus), monitor_(scheduler) {}
  void set_client(Client& client) { client_ = &client; }

  // Requests a pause if one is due, and runs it if no mutator is running.
  void poke();

  // A thread calls these for itself.
  void add(MutatorState& thread);
  void remove(MutatorState& thread);
  void block(MutatorState& thread);
  void unblock(MutatorState& thread);
  // Stops for the requested pause. Returns whether this thread ran it; if so it must poke() soon.
  bool arrive(MutatorState& thread);

  // For a thread that is not a running mutator: returns once pauses() has passed `seen`.
  void await_pause(std::uint64_t seen, Seconds deadline = kForever);
  // Pairing "pause": acquires what the pauses that it counts did, from run_pause().
  std::uint64_t pauses() const { return pauses_.load(std::memory_order_acquire); }
  // A hint for sharing out the processors, so relaxed. A thread stopped at a poll counts.
  unsigned unblocked() const { return unblocked_.load(std::memory_order_relaxed); }

  // In a pause.
  const std::vector<MutatorState*>& threads() const { return threads_; }
  // At any time. No thread comes or goes meanwhile.
  template <class Visitor>
  void for_each_thread(Visitor&& visit) {
    const std::scoped_lock guard{monitor_};
    for (MutatorState* thread : threads_) visit(*thread);
  }

 private:
  enum class Status : std::uint8_t { kIdle, kRequested, kPaused };

  bool request_if_due();
  void run_pause(const MutatorState* runner);
  void run_while_stopped(const MutatorState* runner);
  void await_resumption(std::uint64_t seen);

  Scheduler& scheduler_;
  Client* client_ = nullptr;
  unsigned cpus_;
  Monitor monitor_;
  std::vector<MutatorState*> threads_;
  unsigned running_ = 0;
  Status status_ = Status::kIdle;
  Seconds requested_{};
  std::atomic<std::uint64_t> pauses_{0};
  std::atomic<unsigned> unblocked_{0};
};

}  // namespace heapling::core
