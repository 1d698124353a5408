#include "heapling/threads/waiters.h"

#include <algorithm>

namespace heapling::core {

Object Waiters::wait_for(MutatorState& thread, Words words) {
  Waiter waiter{thread.collector, words, statistics_.next_cycle()};
  if (!waiter.next()) return {};
  {
    const std::scoped_lock guard{lock_};
    queue_.push_back(&waiter);
    requests_.set_need(std::max(requests_.need(), waiter.next()));
  }
  try {
    mutators_.stall(thread, bytes_in(words), [&] { return waiter.answered; });
  } catch (...) {
    std::unique_lock guard{lock_};
    std::erase(queue_, &waiter);
    publish_need();
    guard.unlock();
    if (waiter.grant) fill(waiter.grant.offset, waiter.grant.offset + words);
    use_grant(thread, waiter);
    throw;
  }
  use_grant(thread, waiter);
  return waiter.grant;
}

// Pauses may go on. None can before this thread's next safepoint, since it is running.
void Waiters::use_grant(MutatorState& thread, const Waiter& waiter) {
  if (!waiter.grant) return;
  grants_.fetch_sub(1, std::memory_order_relaxed);
  mutators_.poke(thread);
}

void Waiters::cycle_ended(const CycleEnded& cycle) {
  for (Waiter* waiter : queue_) {
    // A cycle that began earlier could not know of what has died since.
    if (cycle.cycle >= waiter->ticket) waiter->tried = std::max(waiter->tried, {cycle.effort()});
  }
}

void Waiters::serve() {
  if (queue_.empty()) return;
  // Each thread that is woken goes on to allocate. More than the memory can feed would only be
  // woken to wait again.
  constexpr Bytes kShare = 64_KiB;
  const Bytes capacity = queue_.front()->collector.tlab_capacity();
  std::size_t served = 0;
  std::erase_if(queue_, [&](Waiter* waiter) {
    // The collection did not fail this waiter if what it freed went to one further ahead.
    if (served != 0) waiter->tried.reset();
    if (kShare * served > std::max(capacity, 4_MiB)) return false;
    const bool last_chance = !waiter->next();
    Collector& collector = waiter->collector;
    waiter->grant = collector.allocate_outside(waiter->words);
    if (!waiter->grant && last_chance) {
      collector.give_up_reserve();
      waiter->grant = collector.allocate_outside(waiter->words);
    }
    served += waiter->grant ? 1 : 0;
    waiter->answered = waiter->grant || last_chance;
    return waiter->answered;
  });
  grants_.fetch_add(served, std::memory_order_relaxed);
  publish_need();
}

void Waiters::publish_need() {
  std::optional<CycleKind> need;
  for (const Waiter* waiter : queue_) need = std::max(need, waiter->next());
  requests_.set_need(need);
}

}  // namespace heapling::core
