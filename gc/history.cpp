#include "heapling/gc/history.h"

#include "heapling/gc/mutator_state.h"

namespace heapling::core {

// The load barrier looks at states only while some heap says that it is evacuating.
History::History(Scheduler& scheduler) : scheduler_(scheduler) {
  address_space.evacuating.fetch_add(1, std::memory_order_relaxed);
}

History::~History() { address_space.evacuating.fetch_sub(1, std::memory_order_relaxed); }

void History::read(const void* slot, Object object) {
  add({.kind = Entry::Kind::kRead, .object = object, .slot = slot});
}

void History::wrote(const void* slot, Object overwritten, Object stored) {
  add({.kind = Entry::Kind::kWrite, .object = stored, .other = overwritten, .slot = slot});
}

void History::marked(Object object) { add({.kind = Entry::Kind::kMarked, .object = object}); }

void History::moved(Object from, Object to) {
  add({.kind = Entry::Kind::kMoved, .object = from, .other = to, .words = to.words()});
}

void History::kept(Object object) { add({.kind = Entry::Kind::kKept, .object = object}); }

void History::phase_began(Phase phase, const CycleEnded& cycle) {
  add({.kind = Entry::Kind::kPhase,
       .phase = phase,
       .cycle_kind = cycle.kind,
       .cycle = cycle.cycle});
}

void History::add(Entry entry) {
  constexpr std::size_t kLength = 1U << 20U;
  if (const MutatorState* thread = MutatorState::current()) {
    entry.thread = thread->totals.thread;
    names_.try_emplace(entry.thread, thread->totals.name);
  }
  entry.time = scheduler_.now();
  if (entries_.size() == kLength) entries_.pop_front();
  entries_.push_back(entry);
  if (observer) observer(entry);
}

}  // namespace heapling::core
