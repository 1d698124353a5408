// mutator_state.h: what the heap keeps for each attached thread.
//
// While the thread runs it alone touches this, but for its attention flag and its TLAB's `end`.
// While it is stopped or blocked, whoever runs a pause does.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "heapling/heap/tlab.h"
#include "heapling/heuristics/tlab_sizing.h"
#include "heapling/support/events/statistics.h"
#include "heapling/support/platform/context.h"
#include "heapling/threads/roots.h"

namespace heapling::core {

class Collector;
class Observer;

// What a collector keeps for each thread, such as its barriers' buffers.
struct CollectorState {
  virtual ~CollectorState() = default;
};

struct MutatorState {
  static constexpr std::uint8_t kPauseRequested = 1;
  static constexpr std::uint8_t kEveryPoll = 2;  // the heap is broken, or runs under a schedule

  MutatorState(Collector& owner, Observer* watcher) : collector(owner), observer(watcher) {}

  // The thread, or the fiber, that the calling code runs on; null if it is not attached.
  static MutatorState* current() { return static_cast<MutatorState*>(context_local()); }

  static std::uint32_t number_of(const MutatorState* it) {
    return it != nullptr ? it->totals.thread : 0;
  }

  // Pairing "attention": a requester sets the flag and then zeroes `end`; the owner writes `end`
  // and then reads the flag. All four are sequentially consistent, so if the owner's write comes
  // last and erases the zero, its read sees the flag.
  void interrupt(std::uint8_t reason) {
    attention.fetch_or(reason, std::memory_order_seq_cst);
    tlab.interrupt();
  }
  void set_end(Bytes limit) {
    tlab.set_end(limit);
    if (pause_requested()) tlab.interrupt();
  }
  bool pause_requested() const {
    return (attention.load(std::memory_order_seq_cst) & kPauseRequested) != 0;
  }

  // What the fast paths use comes first.
  RootLink* roots = nullptr;
  std::atomic<std::uint8_t> attention{0};
  TypeId type_apart = Header::kFiller;  // the collector itself places objects of this type
  Tlab tlab;

  Collector& collector;
  Observer* const observer;
  std::unique_ptr<CollectorState> collector_state;
  RootStack* stack = nullptr;  // that of the running fiber
  bool blocked = false;
  bool active = false;  // safepoint.h

  TlabBudget budget;
  Bytes position_at_cycle;

  ThreadStatistics totals;  // its TLAB figures as far as the last cycle
  std::mutex publishing;    // never held across a switch point
  ThreadStatistics published;
};

}  // namespace heapling::core
