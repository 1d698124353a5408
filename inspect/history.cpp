#include "heapling/inspect/history.h"

#include "heapling/threads/mutator_state.h"

namespace heapling::core {

// The load barrier looks at states only while some heap says that it is evacuating.
History::History(Scheduler& scheduler) : scheduler_(scheduler) {
  address_space.evacuating.fetch_add(1, std::memory_order_relaxed);
}

History::~History() { address_space.evacuating.fetch_sub(1, std::memory_order_relaxed); }

void History::add(Entry entry) {
  constexpr std::size_t kLength = 1U << 20U;
  if (const MutatorState* thread = MutatorState::current()) {
    entry.thread = thread->totals.thread;
    names_.try_emplace(entry.thread, thread->totals.name);
  }
  entry.time = scheduler_.now();
  if (entries_.size() == kLength) entries_.pop_front();
  entries_.push_back(entry);
  if (listener) listener(entry);
}

}  // namespace heapling::core
