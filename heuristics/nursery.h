// nursery.h: how much to allocate between young cycles, and whether to have them at all.
//
// The nursery starts small, to stay in cache, and grows while copying, or scanning a deep stack, is
// a noticeable part of the work. When most of it survives whatever its size, it is promoted
// wholesale, with a real young cycle now and then to see whether that still holds.
#pragma once

#include "heapling/heuristics/series.h"
#include "heapling/heuristics/tenuring.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

struct NurseryPlan {
  Bytes size{};  // to allocate before the next young cycle
  bool wholesale = false;
  Seconds probe_at{};   // when wholesale promotion should give way to a real young cycle
  double survival = 0;  // the evidence: the share of recent edens that survived
};

struct YoungOutcome {
  Cohort eden{};
  Bytes copied{};  // from every age
  std::uint64_t roots = 0;
  Seconds work{};
  Seconds now{};
};

class Nursery {
 public:
  Nursery(const Settings& settings, Bytes capacity);

  const NurseryPlan& plan() const { return plan_; }
  void learn(const YoungOutcome& cycle);
  // Ends a spell of wholesale promotion.
  void probe();
  // Sizes the plan for the memory that the old generation and the reserve leave of the capacity.
  void fit(Bytes capacity, Bytes room);
  // A dead old object keeps the young ones that it points to alive. Once they are promoted, they do
  // the same. That is *nepotism*, and it shows when marking finds far less than ought to survive.
  bool suffers_nepotism(Bytes marked) const { return plan_.wholesale && marked < smallest_ / 8; }

  Bytes survivors_of(Bytes young) const { return scaled(young, most_copied_); }
  // What the old generation must leave for it, and what it should leave of the `spare` memory.
  Bytes least_room() const;
  Bytes room(Bytes spare) const;
  // While allocating old, the holes may leave no regions for a probe. Evacuating to make some is
  // costly, so it waits until the probe is long overdue.
  Bytes room_for_probe(Seconds now, Seconds major_work) const {
    return now > plan_.probe_at + 32 * major_work ? least_room() : Bytes{};
  }

  // Dead old objects may be taking room that would make young cycles cheaper. Only a major cycle
  // can tell, so one is due when cramped young cycles have cost a few times as much. Each that
  // frees no regions makes the next wait longer.
  bool wants_major(Seconds major_work) const { return cramped_work_ > major_work * wait_; }
  void major_ended(Bytes regions_freed);

 private:
  Bytes smallest_for(Bytes capacity) const;

  Bytes fixed_;
  Bytes region_;
  Bytes smallest_;
  Bytes largest_;
  bool may_promote_;
  Bytes wanted_;
  double patience_ = 1;        // a spell of wholesale promotion, in multiples of what a probe costs
  double most_copied_ = 0.25;  // for each byte of eden, by any recent cycle
  Seconds cramped_work_{};
  double wait_ = 0.5;
  bool probing_ = false;
  DecayingAverage collected_;  // bytes a cycle
  DecayingAverage survived_;
  DecayingAverage copied_;
  NurseryPlan plan_;
};

}  // namespace heapling
