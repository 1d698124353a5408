#include "heapling/threads/safepoint.h"

#include <bit>
#include <utility>

namespace heapling::core {

void Safepoint::poke() {
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  if (request_if_due()) run_while_stopped(nullptr);
}

void Safepoint::add(MutatorState& thread) {
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  await_resumption(pauses());
  // A destructor unblocks, so that must never need memory.
  active_.reserve(std::bit_ceil(threads_.size() + 1));
  threads_.push_back(&thread);
  start_running(thread);
}

void Safepoint::remove(MutatorState& thread) {
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  std::erase(threads_, &thread);
  std::erase(active_, &thread);
  active_count_.store(active_.size(), std::memory_order_relaxed);
  request_if_due();
  stop_running(thread);
}

void Safepoint::block(MutatorState& thread) {
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  stop_running(thread);
}

void Safepoint::unblock(MutatorState& thread) {
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  await_resumption(pauses());
  start_running(thread);
}

void Safepoint::start_running(MutatorState& thread) {
  if (!std::exchange(thread.active, true)) active_.push_back(&thread);
  active_count_.store(active_.size(), std::memory_order_relaxed);
  thread.blocked = false;
  unblocked_.fetch_add(1, std::memory_order_relaxed);
  ++running_;
  if (status_ == Status::kRequested) thread.interrupt(MutatorState::kPauseRequested);
}

void Safepoint::stop_running(MutatorState& thread) {
  thread.blocked = true;
  unblocked_.fetch_sub(1, std::memory_order_relaxed);
  --running_;
  run_while_stopped(&thread);
}

bool Safepoint::arrive(MutatorState& thread) {
  scheduler_.step();
  std::unique_lock guard{lock_};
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
  const auto may_run = [&] {
    return status_ == Status::kIdle || (status_ == Status::kRequested && pauses() != seen);
  };
  while (!may_run()) sleep(may_run);
}

void Safepoint::await(const std::function<bool()>& done) {
  const std::scoped_lock guard{lock_};
  // With a processor to spare, any pause is news: the thread can help with the next phase.
  const bool few = unblocked() + awaiting() < cpus_;
  const auto news = [&] { return alarms_ + (few ? pauses() : 0); };
  const auto ready = [&, seen = news()] {
    return status_ != Status::kPaused && (news() != seen || done());
  };
  if (ready()) return;
  awaiting_.fetch_add(1, std::memory_order_relaxed);
  client_->wake_workers();
  sleep(ready);
  awaiting_.fetch_sub(1, std::memory_order_relaxed);
}

// Once a pause is requested the others may as well sleep on. Its end begins again with them.
void Safepoint::sleep(const std::function<bool()>& ready) {
  lock_.sleep(ready);
  if (status_ == Status::kIdle) lock_.wake_next();
}

void Safepoint::wake_all() {
  const std::scoped_lock guard{lock_};
  ++alarms_;
  lock_.look_again();
  lock_.wake_next();
}

bool Safepoint::request_if_due() {
  if (status_ != Status::kIdle || !client_->pause_due()) return false;
  status_ = Status::kRequested;
  requested_ = scheduler_.now();
  for (MutatorState* thread : active_) thread->interrupt(MutatorState::kPauseRequested);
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
  lock_.unlock();
  client_->run_pause(requested_, runner);
  lock_.lock();
  std::erase_if(active_, [](MutatorState* thread) {
    // The lock orders this before the thread resumes.
    thread->attention.fetch_and(~MutatorState::kPauseRequested, std::memory_order_relaxed);
    return !thread->active;
  });
  active_count_.store(active_.size(), std::memory_order_relaxed);
  status_ = Status::kIdle;
  // Pairing "pause": releases what the pause did to pauses().
  pauses_.fetch_add(1, std::memory_order_release);
  lock_.look_again();
  for (unsigned cpu = 0; cpu < cpus_; ++cpu) lock_.wake_next();
}

}  // namespace heapling::core
