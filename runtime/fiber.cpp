#include "heapling/runtime/fiber.h"

#include <stdexcept>

#include "heapling/runtime/carrier.h"
#include "heapling/runtime/heap.h"
#include "heapling/runtime/heap_parts.h"

namespace heapling {

core::Carrier& Mutator::carrier() {
  if (!carrier_) carrier_ = std::make_unique<core::Carrier>(*this);
  return *carrier_;
}

Fiber Mutator::spawn(std::function<void(Mutator&)> body, Bytes stack_size) {
  if (stack_size < 16_KiB || stack_size > 1_GiB) {
    throw std::invalid_argument{"a fiber's stack size takes from 16 KiB to 1 GiB"};
  }
  auto state = std::make_unique<core::FiberState>();
  state->body = std::move(body);
  carrier().start(*state, stack_size);
  Fiber fiber;
  fiber.carrier_ = carrier_.get();
  fiber.state_ = std::move(state);
  return fiber;
}

void Mutator::yield() {
  if (carrier_) carrier_->yield();
  poll();
}

void Mutator::sleep(Seconds span) {
  carrier().sleep_until(heap().now() + span);
  poll();
}

void Mutator::spin_until(Seconds time) {
  core::Scheduler& scheduler = heap().parts().scheduler;
  // Virtual time passes for nothing while a thread sleeps.
  if (scheduler.deterministic()) return sleep(time - scheduler.now());
  while (scheduler.now() < time) yield();
  state_.begin_stretch();
}

Fiber::Fiber() = default;
Fiber::Fiber(Fiber&& other) noexcept = default;

Fiber& Fiber::operator=(Fiber&& other) noexcept {
  const Fiber replaced{std::move(*this)};
  carrier_ = other.carrier_;
  state_ = std::move(other.state_);
  return *this;
}

Fiber::~Fiber() {
  try {
    wait();
  } catch (const std::exception& mistake) {
    core::abort_with(mistake.what());
  }
}

void Fiber::wait() {
  if (!state_ || state_->ended) return;
  if (Mutator::current() != &carrier_->mutator()) {
    core::fail_check("a fiber can be waited for only on its own thread");
  }
  carrier_->join(*state_);
}

void Fiber::join() {
  wait();
  if (state_ && state_->failure) std::rethrow_exception(std::exchange(state_->failure, nullptr));
  if (Mutator* current = Mutator::current()) current->poll();
}

Rendezvous::Rendezvous(Heap& heap, std::size_t parties, std::function<void()> on_completion)
    : parties_(parties), on_completion_(std::move(on_completion)), lock_(heap.parts().scheduler) {}

bool Rendezvous::arrive_and_wait(Mutator& m) {
  m.poll();
  std::unique_lock guard{lock_};
  if (cancelled_) return false;
  const std::size_t meeting = meetings_;
  if (waiting_.size() + 1 < parties_) {
    waiting_.emplace_back(&m.carrier(), &m.carrier().running());
    guard.unlock();
    m.carrier().park();
    guard.lock();
    return meetings_ != meeting;
  }
  if (on_completion_) on_completion_();
  ++meetings_;
  wake_all();
  return true;
}

void Rendezvous::cancel() {
  const std::scoped_lock guard{lock_};
  cancelled_ = true;
  wake_all();
}

void Rendezvous::wake_all() {
  for (const auto& [carrier, fiber] : std::exchange(waiting_, {})) carrier->wake(*fiber);
}

}  // namespace heapling
