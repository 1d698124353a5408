#include "heapling/gc/concurrent/work_queue.h"

#include <utility>

namespace heapling::core {

void WorkQueue::open(std::initializer_list<Tasks> tasks) {
  const std::scoped_lock guard{lock_};
  tasks_ = tasks;
  next_task_ = task_count_ = 0;
  for (const Tasks& kind : tasks) task_count_ += kind.count;
  update_hint();
}

void WorkQueue::add(Packet& packet) {
  if (packet.empty()) return;
  const std::scoped_lock guard{lock_};
  packets_.push_front(std::exchange(packet, {}));
  update_hint();
}

void WorkQueue::add(PacketList& packets) {
  const std::scoped_lock guard{lock_};
  packets_.splice(packets_.end(), packets);
  update_hint();
}

bool WorkQueue::enter() {
  if (!has_work()) return false;
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  if (has_work()) ++inside_;
  return has_work();
}

bool WorkQueue::take(Packet& stack) {
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  if (packets_.empty()) return false;
  stack.swap(packets_.back());
  packets_.pop_back();
  update_hint();
  return true;
}

std::optional<WorkQueue::Task> WorkQueue::claim_task() {
  const std::scoped_lock guard{lock_};
  if (next_task_ == task_count_) return std::nullopt;
  Task task{.tasks = tasks_.data(), .index = next_task_, .first = next_task_ == 0};
  for (; task.index >= task.tasks->count; ++task.tasks) task.index -= task.tasks->count;
  ++next_task_;
  update_hint();
  return task;
}

// The older half, since in a depth-first trace it leads to the most work.
void WorkQueue::share(Packet& stack) {
  if (stack.size() < (has_work() ? 2 * kPacketSize : 2)) return;
  const auto middle = stack.begin() + (std::ssize(stack) / 2);
  Packet older(stack.begin(), middle);
  stack.erase(stack.begin(), middle);
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  packets_.push_back(std::move(older));
  update_hint();
}

bool WorkQueue::leave(Packet& stack) {
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  if (!stack.empty()) packets_.push_back(std::exchange(stack, {}));
  stack = Packet{};  // it may have been large
  update_hint();
  return --inside_ == 0 && !has_work();
}

bool WorkQueue::drained() {
  const std::scoped_lock guard{lock_};
  return inside_ == 0 && !has_work();
}

void WorkQueue::update_hint() {
  has_work_.store(!packets_.empty() || next_task_ < task_count_, std::memory_order_relaxed);
}

}  // namespace heapling::core
