#include "heapling/inspect/inspector.h"

#include <fmt/format.h>

#include "heapling/gc/stop_the_world/stop_the_world_collector.h"
#include "heapling/inspect/concurrent_verifier.h"
#include "heapling/inspect/graph_verifier.h"
#include "heapling/inspect/story.h"

namespace heapling::core {

bool Inspector::is_needed(const Settings& settings) {
  const Faults& faults = settings.faults;
  return settings.verify || settings.schedule || faults.fail_copy_at != 0 ||
         faults.fail_copy_every != 0 || faults.degenerate_at || faults.full_at;
}

Inspector::Inspector(const Settings& settings, Scheduler& scheduler, Roots& roots,
                     Safepoint& safepoint, Requests& requests, Breakdown& breakdown)
    : settings_(settings),
      scheduler_(scheduler),
      roots_(roots),
      safepoint_(safepoint),
      requests_(requests),
      breakdown_(breakdown) {
  if (settings.records_history()) history_.emplace(scheduler);
}

Inspector::~Inspector() = default;

void Inspector::watch(ConcurrentCollector& collector) {
  collector_ = &collector;
  if (!settings_.verify) return;
  concurrent_verifier_ = std::make_unique<ConcurrentVerifier>(collector, roots_, safepoint_);
}

void Inspector::watch(StopTheWorldCollector& collector) {
  collector_ = &collector;
  if (settings_.verify) graph_verifier_ = std::make_unique<GraphVerifier>(collector.heap());
}

void Inspector::record(const History::Entry& entry) {
  if (history_) history_->add(entry);
}

void Inspector::guarded(auto check) {
  try {
    check();
  } catch (const Violation& violation) {
    fail(violation);
  }
}

void Inspector::fail(const Violation& violation) {
  breakdown_.throw_if_broken();
  const HeapView heap{*collector_, roots_, safepoint_, scheduler_};
  try {
    throw BrokenHeap{violation.invariant,
                     fmt::format("Invariant \"{}\" is broken: {}.\n{}{}", violation.invariant,
                                 violation.complaint, violation.details,
                                 tell_story(heap, history(), settings_.broken_barrier, violation))};
  } catch (const BrokenHeap&) {
    breakdown_.break_down();
    throw;
  }
}

// Without the load barrier, these two stop a mutator before it uses a from-space copy as an object.
bool Inspector::before_load(const void* slot, Object loaded) {
  record({.kind = History::Kind::kRead, .object = loaded, .slot = slot});
  if (settings_.broken_barrier != Barrier::kLoad) return true;
  if ((loaded.state() & state::kCollectionSet) != 0 && loaded.header().forwarded()) {
    fail({"to-space", "a mutator has read the old version of an object that has moved", loaded});
  }
  return false;
}

void Inspector::before_poll(const MutatorState& thread) {
  if (settings_.broken_barrier != Barrier::kLoad) return;
  thread.stack->for_each(thread.roots, [&](auto slot) {
    const Object root = slot.target();
    if ((root.state() & state::kCollectionSet) == 0 || root.header().self_forwarded()) return;
    fail({"to-space", "a mutator holds an object that the collector is about to move", root,
          slot.address});
  });
}

void Inspector::before_store(const void* slot, Object& overwritten, Object& stored) {
  const Barrier broken = settings_.broken_barrier;
  // Without the load barrier, the collector must not run while the caller holds references.
  if (broken != Barrier::kLoad && collector_->memory().contains(slot)) scheduler_.step();
  record({.kind = History::Kind::kWrite, .object = stored, .other = overwritten, .slot = slot});
  if (broken == Barrier::kSatb) overwritten = {};
  if (broken == Barrier::kRemembered) stored = {};
}

void Inspector::phase_began(Phase phase, const CycleEnded& cycle) {
  record({.kind = History::Kind::kPhase,
          .phase = phase,
          .cycle_kind = cycle.kind,
          .cycle = cycle.cycle});
}

void Inspector::marked(Object object) {
  scheduler_.step(cost::kByteMarked, bytes_in(object.header().words()));
  if (graph_verifier_) guarded([&] { graph_verifier_->marked(object); });
  record({.kind = History::Kind::kMarked, .object = object});
}

void Inspector::copying(Words size) { scheduler_.step(cost::kByteCopied, bytes_in(size)); }

void Inspector::copied(Object from, Object to) {
  if (graph_verifier_) guarded([&] { graph_verifier_->moved(from, to); });
  if (history_) record({History::Kind::kCopied, from, to, to.words()});
}

void Inspector::slid(Object from, Object to) {
  if (graph_verifier_) guarded([&] { graph_verifier_->moved(from, to); });
  if (history_) record({History::Kind::kSlid, from, to, to.words()});
}

void Inspector::self_forwarded(Object object) { record({History::Kind::kSelfForwarded, object}); }

void Inspector::check(Check check) {
  guarded([&] {
    if (concurrent_verifier_) concurrent_verifier_->verify(check);
    if (!graph_verifier_) return;
    check == Check::kBeforeCollection ? graph_verifier_->record() : graph_verifier_->compare();
  });
}

void Inspector::visiting(Object object) {
  scheduler_.step();
  if (graph_verifier_) guarded([&] { graph_verifier_->visiting(object); });
}

void Inspector::handed_out(Range memory) {
  if (graph_verifier_) guarded([&] { graph_verifier_->handed_out(memory); });
}

void Inspector::freed(Range memory) {
  if (graph_verifier_) graph_verifier_->freed(memory);
  record({History::Kind::kFreed, {static_cast<Offset>(memory.begin)}, {}, memory.size()});
}

bool Inspector::refuses_copy() {
  const Faults& faults = settings_.faults;
  if (faults.fail_copy_at == 0 && faults.fail_copy_every == 0) return false;
  const std::uint64_t request = copies_.fetch_add(1, std::memory_order_relaxed) + 1;
  return request == faults.fail_copy_at ||
         (faults.fail_copy_every != 0 && request % faults.fail_copy_every == 0);
}

bool Inspector::fails_in(Phase phase) {
  const Faults& faults = settings_.faults;
  if (faults.degenerate_at != phase && faults.full_at != phase) return false;
  requests_.request(faults.full_at == phase ? CycleKind::kFull : CycleKind::kDegenerated,
                    {.rule = Rule::kInjected});
  return true;
}

}  // namespace heapling::core
