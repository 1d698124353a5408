// events.h: what the runtime tells its listeners.
//
// Events are queued where they happen and delivered later, in order and one at a time, usually by
// the regulator thread. So a listener may format and write files without lengthening a pause. It
// must not call into the heap, nor wait for a mutator: once 2 MiB of events are queued, mutators
// wait for it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "heapling/support/events/decision.h"
#include "heapling/support/events/phase.h"
#include "heapling/support/events/statistics.h"
#include "heapling/support/units.h"

namespace heapling {

struct CycleStarted {
  std::uint64_t cycle = 0;  // numbered from 0; young cycles may start and end inside a major one
  CycleKind kind = CycleKind::kYoung;
  Seconds time{};
  HeapUsage usage{};
  Decision cause{};
};

// Follows CycleStarted: what the policy declined before that cycle, then the row that started it.
struct TriggersEvaluated {
  std::uint64_t cycle = 0;
  CycleKind kind = CycleKind::kYoung;
  std::vector<Evaluation> rows{};
};

struct PhaseEnded {
  std::uint64_t cycle = 0;
  CycleKind kind = CycleKind::kYoung;
  Phase phase = Phase::kFlip;
  Seconds start{};
  Seconds duration{};  // a pause lasts from its request, so this includes `reaching`
  // The rest is for pauses.
  Seconds reaching{};
  std::uint32_t thread = 0;  // the mutator that ran it, or 0 for a collector thread
  HeapUsage before{};
  HeapUsage after{};
  std::optional<Phase> degenerated_from{};  // kInitMark if no cycle was running
  // If it ends its cycle: the used sizes in that cycle's `before` and `after`.
  std::optional<std::pair<Bytes, Bytes>> cycle_sizes{};
};

struct CycleEnded {
  // Its kind, unless it did not end as it began.
  CycleKind outcome() const { return degenerated ? CycleKind::kDegenerated : kind; }
  // How far it takes a failed allocation in its escalation.
  CycleKind effort() const { return kind < CycleKind::kMajor ? CycleKind::kYoung : outcome(); }

  std::uint64_t cycle = 0;
  CycleKind kind = CycleKind::kYoung;
  Seconds start{};
  Seconds duration{};
  Decision cause{};
  // `before` is the heap at `measured`, the start of the pause that named what the cycle collects.
  // `after` is what is left of that: it has the copies, but not what mutators allocated meanwhile.
  // So before - after is what the cycle freed, and the next one's `before` adds what was allocated.
  Seconds measured{};
  HeapUsage before{};
  HeapUsage after{};
  bool abbreviated = false;
  bool degenerated = false;
  bool during_marking = false;  // a young one, inside a major one
  Seconds work{};               // processor time, of all threads together
  Bytes consumed{};             // of the space that its trigger watches, while it ran
  Bytes collection_set{};
  Bytes marked{};
  Bytes immediate_garbage{};  // regions in which nothing was marked
  Bytes copied{};
  std::uint64_t roots = 0;  // the stack slots and handles that it visited, to forward or clear them
  Bytes promoted{};
  std::uint64_t failed_regions = 0;
  unsigned tenuring_threshold = 0;
  Bytes nursery{};
  Bytes reused{};  // the holes that were handed out while it marked
};

// One thread's TLAB figures since the cycle before, for each thread that allocated.
struct TlabsRetired {
  std::uint64_t cycle = 0;
  Seconds time{};
  std::uint32_t thread = 0;
  TlabStatistics tlab{};
  Bytes desired{};  // after resizing
};

struct ThreadAttached {
  Seconds time{};
  std::uint32_t thread = 0;
  std::string name{};
};

struct ThreadDetached {
  Seconds time{};
  ThreadStatistics totals{};
};

struct AllocationStalled {
  Seconds start{};
  Seconds duration{};
  std::uint32_t thread = 0;
  Bytes request{};
};

struct MemoryUncommitted {
  Seconds time{};
  Bytes size{};
  HeapUsage usage{};
};

struct RegionView {
  bool used = false;
  bool humongous = false;
  bool old = false;
  bool collecting = false;  // in the collection set
  bool marking = false;     // so `live` is still growing
  std::uint8_t age = 0;
  float fill = 0;               // these two are shares of one region
  std::optional<float> live{};  // as marking last found it, if it has looked
};

// Only while some listener has a survey_interval().
struct RegionsSurveyed {
  Seconds time{};
  std::optional<Phase> during{};  // the concurrent phase that prompted it, if not the timer
  HeapUsage usage{};
  Bytes taken{};  // by mutators so far, in whole regions
  // In order of address. A heap that sizes itself leaves out those that it has not reached.
  std::vector<RegionView> regions{};
};

using Event = std::variant<CycleStarted, TriggersEvaluated, PhaseEnded, CycleEnded, TlabsRetired,
                           ThreadAttached, ThreadDetached, AllocationStalled, MemoryUncommitted,
                           RegionsSurveyed>;

class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on(const Event& event) = 0;
  // How often it wants RegionsSurveyed. Asked again after each delivery.
  virtual Seconds survey_interval() const { return Seconds::max(); }
  // Whether it wants TriggersEvaluated, whose rows take a pause some microseconds to copy.
  virtual bool wants_trigger_record() const { return false; }
};

}  // namespace heapling
