// tlab_sizing.h: how big a thread's next TLAB is, and when a tail is worth keeping.
//
// Each thread aims at the same number of refills a cycle, so the half-used buffers that a cycle
// retires add up to the waste target, however unequal the threads.
#pragma once

#include <cstdint>
#include <optional>

#include "heapling/heuristics/series.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

// One thread's part. Only TlabSizing changes it.
struct TlabBudget {
  Bytes desired{};
  Bytes waste_limit{};
  DecayingAverage share{};  // of all allocation
};

// Where TLABs come from: the nursery, or in single mode the mutators' free memory.
struct TlabSpace {
  Bytes capacity{};
  unsigned attached_threads = 1;  // not those that have been blocked since before the last cycle
};

// All threads together, since the cycle before.
struct TlabEpoch {
  Bytes allocated{};
  std::uint64_t refills = 0;
  unsigned allocating_threads = 0;
};

struct TlabRequest {
  Bytes least{};
  Bytes wanted{};
};

// The heap's part. end_epoch() and start() share the count of threads; the rest read only
// constants.
class TlabSizing {
 public:
  // `largest` is the largest TLAB that the heap can give.
  TlabSizing(const TlabSettings& settings, Bytes largest);

  // Buffers a thread a cycle.
  unsigned refill_goal() const;
  TlabBudget start(const TlabSpace& space) const;

  // After a miss. True if the object should go outside the TLAB, in which case the limit rises,
  // so that no tail is kept for ever.
  bool keep_tail(TlabBudget& thread, Bytes tail) const;
  // What to ask for on retiring a TLAB; nothing if the object must go outside.
  std::optional<TlabRequest> request(const TlabBudget& thread, Bytes object,
                                     Bytes obtainable = kMaxRegionSize) const;
  void refilled(TlabBudget& thread) const;
  // Lowers a size that was chosen when there were fewer threads, unless the user chose it.
  void fit(TlabBudget& thread, const TlabSpace& space) const;

  // Once a cycle: the first for the heap, the second for each thread with what it allocated.
  void end_epoch(const TlabEpoch& epoch);
  void resize(TlabBudget& thread, Bytes allocated, const TlabEpoch& epoch,
              const TlabSpace& space) const;

 private:
  void learn(DecayingAverage& average, double value) const;
  Bytes within_limits(Bytes size) const;
  Bytes size_for(double share_of_space, const TlabSpace& space) const;

  TlabSettings settings_;
  Bytes largest_;
  DecayingAverage threads_;
};

}  // namespace heapling
