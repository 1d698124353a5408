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
//
// A cycle takes a blocked thread's buffers, and then sets it aside. No pause visits it again until
// it has run. The others are the *active* threads.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "heapling/support/platform/sleepers.h"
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
    virtual void wake_workers() = 0;
  };

  Safepoint(Scheduler& scheduler, unsigned cpus)
      : scheduler_(scheduler), cpus_(cpus), lock_(scheduler) {}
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

  // For a thread that is not a running mutator: sleeps until a pause has made `done` true, or there
  // is other news, such as wake_all(). Other threads call `done` for it, but never during a pause.
  void await(const std::function<bool()>& done);
  void wake_all();
  // Pairing "pause": acquires what the pauses that it counts did, from run_pause().
  std::uint64_t pauses() const { return pauses_.load(std::memory_order_acquire); }
  // Hints for sharing out processors and TLABs, so relaxed. One stopped at a poll is unblocked.
  unsigned unblocked() const { return unblocked_.load(std::memory_order_relaxed); }
  unsigned awaiting() const { return awaiting_.load(std::memory_order_relaxed); }
  unsigned active_count() const { return active_count_.load(std::memory_order_relaxed); }

  // In a pause. To set a thread aside, clear its flag `active`.
  const std::vector<MutatorState*>& threads() const { return threads_; }
  const std::vector<MutatorState*>& active() const { return active_; }
  // At any time. No thread comes or goes meanwhile.
  template <class Visitor>
  void for_each_thread(Visitor&& visit) {
    const std::scoped_lock guard{lock_};
    for (MutatorState* thread : threads_) visit(*thread);
  }

 private:
  enum class Status : std::uint8_t { kIdle, kRequested, kPaused };

  bool request_if_due();
  void run_pause(const MutatorState* runner);
  void run_while_stopped(const MutatorState* runner);
  void await_resumption(std::uint64_t seen);
  void sleep(const std::function<bool()>& ready);
  void start_running(MutatorState& thread);
  void stop_running(MutatorState& thread);

  Scheduler& scheduler_;
  Client* client_ = nullptr;
  unsigned cpus_;
  Sleepers lock_;
  std::vector<MutatorState*> threads_;
  std::vector<MutatorState*> active_;
  std::uint64_t alarms_ = 0;  // counts wake_all()
  unsigned running_ = 0;
  Status status_ = Status::kIdle;
  Seconds requested_{};
  std::atomic<std::uint64_t> pauses_{0};
  std::atomic<unsigned> unblocked_{0};
  std::atomic<unsigned> awaiting_{0};
  std::atomic<unsigned> active_count_{0};
};

}  // namespace heapling::core
