#include "heapling/threads/safepoint.h"

namespace heapling::core {

void Safepoint::poke() {
  scheduler_.step();
  const std::scoped_lock guard{monitor_};
  if (request_if_due()) run_while_stopped(nullptr);
}

void Safepoint::add(MutatorState& thread) {
  scheduler_.step();
  const std::scoped_lock guard{monitor_};
  await_resumption(pauses());
  threads_.push_back(&thread);  // first, since it may throw
  ++running_;
  unblocked_.fetch_add(1, std::memory_order_relaxed);
  if (status_ == Status::kRequested) thread.interrupt(MutatorState::kPauseRequested);
}

void Safepoint::remove(MutatorState& thread) {
  scheduler_.step();
  const std::scoped_lock guard{monitor_};
  std::erase(threads_, &thread);
  unblocked_.fetch_sub(1, std::memory_order_relaxed);
  --running_;
  request_if_due();
  run_while_stopped(&thread);
}

void Safepoint::block(MutatorState& thread) {
  scheduler_.step();
  const std::scoped_lock guard{monitor_};
  thread.blocked = true;
  unblocked_.fetch_sub(1, std::memory_order_relaxed);
  --running_;
  run_while_stopped(&thread);
}

void Safepoint::unblock(MutatorState& thread) {
  scheduler_.step();
  const std::scoped_lock guard{monitor_};
  await_resumption(pauses());
  ++running_;
  unblocked_.fetch_add(1, std::memory_order_relaxed);
  thread.blocked = false;
}

bool Safepoint::arrive(MutatorState& thread) {
  scheduler_.step();
  std::unique_lock guard{monitor_};
  const std::uint64_t seen = pauses();
  const bool last = --running_ == 0;
  if (last) {
    run_pause(&thread);
  } else if (unblocked() <= cpus_) {
    guard.unlock();
    scheduler_.spin_until([&] { return pauses() != seen; });
    guard.lock();
  }
  await_resumption(seen);
  ++running_;
  return last;
}

// A thread that has sat out one pause may go on though the next is requested, or pauses in quick
// succession could keep it from ever running.
void Safepoint::await_resumption(std::uint64_t seen) {
  monitor_.wait_until([&] {
    return status_ == Status::kIdle || (status_ == Status::kRequested && pauses() != seen);
  });
}

void Safepoint::await_pause(std::uint64_t seen, Seconds deadline) {
  const std::scoped_lock guard{monitor_};
  monitor_.wait_until([&] { return pauses() != seen; }, deadline);
}

bool Safepoint::request_if_due() {
  if (status_ != Status::kIdle || !client_->pause_due()) return false;
  status_ = Status::kRequested;
  requested_ = scheduler_.now();
  for (MutatorState* thread : threads_) thread->interrupt(MutatorState::kPauseRequested);
  return true;
}

void Safepoint::run_while_stopped(const MutatorState* runner) {
  while (status_ == Status::kRequested && running_ == 0) {
    run_pause(runner);
    request_if_due();
  }
}

void Safepoint::run_pause(const MutatorState* runner) {
  status_ = Status::kPaused;
  monitor_.unlock();
  client_->run_pause(requested_, runner);
  monitor_.lock();
  for (MutatorState* thread : threads_) {
    // The lock orders this before the thread resumes.
    thread->attention.fetch_and(~MutatorState::kPauseRequested, std::memory_order_relaxed);
  }
  status_ = Status::kIdle;
  // Pairing "pause": releases what the pause did to pauses().
  pauses_.fetch_add(1, std::memory_order_release);
  monitor_.notify_all();
}

}  // namespace heapling::core
