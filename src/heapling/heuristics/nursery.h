// nursery.h: how much to allocate between young cycles, and whether to have them at all.
//
// Invariant "copy only what pays": the nursery starts small, to stay in cache, and grows while
// copying is a noticeable part of the work. When most of it survives whatever its size, it is
// promoted wholesale, with a real young cycle now and then to see whether that still holds.
#pragma once

#include "heapling/heuristics/tenuring.h"
#include "heapling/support/settings.h"

namespace heapling {

struct NurseryPlan {
  Bytes size{};  // to allocate before the next young cycle, or if wholesale, before the next probe
  bool wholesale = false;
  double survival = 0;  // the evidence: the share of recent edens that survived
};

struct YoungOutcome {
  Cohort eden{};
  Bytes copied{};      // from every age
  Bytes old_growth{};  // ever
};

class Nursery {
 public:
  explicit Nursery(const Settings& settings);

  const NurseryPlan& plan() const { return plan_; }
  void learn(const YoungOutcome& cycle);
  // Ends a spell of wholesale promotion.
  void probe();
  // Sizes the plan for the memory that the old generation and the reserve leave.
  void fit(Bytes room);

  Bytes survivors_of(Bytes young) const { return scaled(young, plan_.survival); }
  // What the old generation should leave for it.
  Bytes least_room() const;
  // The old generation's growth when this spell of wholesale promotion began.
  Bytes wholesale_from() const { return wholesale_from_; }

 private:
  Bytes fixed_;
  Bytes smallest_;
  Bytes largest_;
  Bytes region_;
  bool may_promote_;
  Bytes wanted_;
  Bytes spell_;
  Bytes wholesale_from_;
  bool probing_ = false;
  double collected_ = 0;  // decaying sums of bytes
  double survived_ = 0;
  double copied_ = 0;
  NurseryPlan plan_;
};

}  // namespace heapling
