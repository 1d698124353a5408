#include "heapling/gc/job.h"

#include <iterator>
#include <utility>

namespace heapling::core {

void Job::open(std::size_t chores) {
  const std::scoped_lock guard{lock_};
  next_chore_ = 0;
  chores_ = chores;
  update_hint();
}

void Job::add(Packet& packet) {
  if (packet.empty()) return;
  Packet fresh;
  fresh.reserve(kPacketSize);
  const std::scoped_lock guard{lock_};
  packets_.push_front(std::exchange(packet, std::move(fresh)));
  update_hint();
}

void Job::add(PacketList packets) {
  const std::scoped_lock guard{lock_};
  // The longer list stays where it is, so a pause does not pay for a large remembered set.
  if (packets.size() > packets_.size()) packets.swap(packets_);
  std::ranges::move(packets, std::back_inserter(packets_));
  update_hint();
}

bool Job::enter() {
  if (!has_work()) return false;
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  if (has_work()) ++inside_;
  return has_work();
}

bool Job::take(Packet& stack) {
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  if (packets_.empty()) return false;
  stack.swap(packets_.back());
  packets_.pop_back();
  update_hint();
  return true;
}

std::optional<std::size_t> Job::claim_chore() {
  const std::scoped_lock guard{lock_};
  if (next_chore_ == chores_) return std::nullopt;
  const std::size_t chore = next_chore_++;
  update_hint();
  return chore;
}

// The older half, since in a depth-first trace it leads to the most work.
void Job::share(Packet& stack) {
  if (stack.size() < (has_work() ? 2 * kPacketSize : 2)) return;
  const auto middle = stack.begin() + (std::ssize(stack) / 2);
  Packet older(stack.begin(), middle);
  stack.erase(stack.begin(), middle);
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  packets_.push_back(std::move(older));
  update_hint();
}

bool Job::leave(Packet& stack) {
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  if (!stack.empty()) packets_.push_back(std::exchange(stack, {}));
  update_hint();
  return --inside_ == 0 && !has_work();
}

bool Job::drained() {
  const std::scoped_lock guard{lock_};
  return inside_ == 0 && !has_work();
}

void Job::update_hint() {
  has_work_.store(!packets_.empty() || next_chore_ < chores_, std::memory_order_relaxed);
}

}  // namespace heapling::core
