#include "heapling/runtime/carrier.h"

#include <utility>

#include "heapling/runtime/heap.h"
#include "heapling/runtime/heap_parts.h"

namespace heapling::core {

Carrier::Carrier(Mutator& mutator)
    : mutator_(mutator),
      thread_(mutator.state()),
      scheduler_(mutator.heap().parts().scheduler),
      mutators_(mutator.heap().parts().mutators),
      monitor_(scheduler_) {
  own_.roots = thread_.stack;
}

void Carrier::start(FiberState& fiber, Bytes stack_size) {
  fiber.stack = spare_ && spare_->bytes().size() == stack_size.count
                    ? std::move(spare_)
                    : std::make_unique<GuardedStack>(
                          stack_size.count, mutator_.heap().settings().faults.mapping_limit);
  fiber.context.emplace(fiber.stack->bytes(), [this, &fiber] { live(fiber); });
  fiber.roots = mutators_.new_stack(thread_);
  fiber.roots->memory = fiber.stack->bytes();
  fiber.roots->fiber = true;
  ready_.push_back(&fiber);
  ++unfinished_;
}

void Carrier::live(FiberState& fiber) {
  bury();
  try {
    std::exchange(fiber.body, nullptr)(mutator_);
  } catch (...) {
    fiber.failure = std::current_exception();
  }
  fiber.ended = true;
  if (fiber.joiner != nullptr) ready_.push_back(fiber.joiner);
  if (--unfinished_ == 0 && finishing_) ready_.push_back(&own_);
  switch_to(next());
}

void Carrier::yield() {
  make_ready();
  ready_.push_back(running_);
  park();
}

void Carrier::sleep_until(Seconds time) {
  sleeping_.emplace(time, running_);
  park();
}

void Carrier::join(FiberState& fiber) {
  if (&fiber == running_ || fiber.joiner != nullptr) {
    fail_check("a fiber can be joined by one other fiber at a time");
  }
  fiber.joiner = running_;
  park();
}

void Carrier::finish_all() {
  finishing_ = true;
  if (unfinished_ != 0) park();
}

void Carrier::wake(FiberState& fiber) {
  const std::scoped_lock guard{monitor_};
  woken_.push_back(&fiber);
  any_woken_.store(true, std::memory_order_relaxed);
  monitor_.notify_all();
}

void Carrier::make_ready() {
  if (any_woken_.load(std::memory_order_relaxed)) {
    const std::scoped_lock guard{monitor_};
    ready_.insert(ready_.end(), woken_.begin(), woken_.end());
    woken_.clear();
    any_woken_.store(false, std::memory_order_relaxed);
  }
  if (sleeping_.empty()) return;
  const auto later = sleeping_.upper_bound(scheduler_.now());
  for (auto due = sleeping_.begin(); due != later; due = sleeping_.erase(due)) {
    ready_.push_back(due->second);
  }
}

FiberState& Carrier::next() {
  if (thread_.in_blocking_scope) abort_with("fibers cannot switch inside a Blocking scope");
  for (make_ready(); ready_.empty(); make_ready()) {
    const Blocking idle{mutator_};
    const std::scoped_lock guard{monitor_};
    monitor_.wait_until([&] { return !woken_.empty(); },
                        sleeping_.empty() ? kForever : sleeping_.begin()->first);
  }
  FiberState& fiber = *ready_.front();
  ready_.pop_front();
  return fiber;
}

void Carrier::switch_to(FiberState& fiber) {
  thread_.begin_stretch();
  if (&fiber == running_) return;
  FiberState& previous = *std::exchange(running_, &fiber);
  mutators_.switch_stack(thread_, *fiber.roots);
  if (previous.ended) {
    ended_ = &previous;
    previous.context->exit_to(*fiber.context);
  }
  previous.context->switch_to(*fiber.context);
  bury();
}

void Carrier::bury() {
  FiberState* fiber = std::exchange(ended_, nullptr);
  if (fiber == nullptr) return;
  mutators_.release_stack(*fiber->roots);
  fiber->context.reset();
  spare_ = std::move(fiber->stack);
}

}  // namespace heapling::core
