// policy.h: when to start a cycle, and what to evacuate. Derive from Policy to write your own.
//
// Until something is allocated after a cycle, only the guaranteed interval or the aggressive
// heuristic starts another, whatever a rule says. A heap that is full of live data and at rest
// would otherwise collect for ever.
//
// A policy is called by one thread at a time. Only choose() and record() allocate.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "heapling/heuristics/collection_set.h"
#include "heapling/heuristics/forecaster.h"
#include "heapling/heuristics/triggers.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

class Policy {
 public:
  explicit Policy(const Settings& settings = {});
  Policy(const Policy&) = delete;
  Policy& operator=(const Policy&) = delete;
  virtual ~Policy() = default;

  // Between cycles. Whoever asks remembers a yes, and need not ask again before that cycle.
  std::optional<Decision> should_start(const Observation& heap);
  // Ask again at once when `available` falls below this. After a no, it is under what was seen.
  Bytes trigger_level() const { return level_; }
  // In place of should_start() while a cycle waits or runs, to keep the rate samples going.
  void observe(const Observation& heap) { outlook_ = forecaster_.look(heap); }
  // For every cycle, whoever asked for it. Returns the cause, with a forecast if there is one.
  Decision cycle_started(const Observation& heap, Decision cause);
  void cycle_ended(const Outcome& outcome);
  // The program may be entering a new phase, so learning begins again.
  void explicit_request() { forecaster_.forget_learning(); }

  CollectionSet choose(const CollectionSetInputs& heap) const;

  // While a cycle runs: the last evaluations declined before it, oldest first, then its own.
  std::vector<Evaluation> record() const;
  // As of the last call that took an observation.
  const Outlook& outlook() const { return outlook_; }

 protected:
  // Whether to start a cycle now. The guaranteed interval applies besides.
  virtual Trigger trigger(const Outlook& heap) const = 0;
  // Whether to evacuate `region` as well as those already `chosen`.
  virtual bool take(const Candidate& region, const CollectionSet& chosen,
                    const CollectionSetInputs& heap) const = 0;
  // Where trigger() is known to fire. It is asked at every 32nd of the capacity in any case.
  virtual Bytes level(const Outlook& /*heap*/) const { return {}; }
  // Whether take() sees the regions with most garbage first, or in address order.
  virtual bool garbage_first() const { return true; }

  // With nothing left empty.
  const Tuning& tuning() const { return tuning_; }

 private:
  static constexpr std::size_t kDeclinedRows = 256;

  Tuning tuning_;
  Forecaster forecaster_;
  Outlook outlook_;
  Bytes level_;
  Bytes allocated_at_end_;
  Recent<Evaluation> declined_{kDeclinedRows};
  Evaluation accepted_;
};

using PolicyFactory = std::function<std::unique_ptr<Policy>(const Settings&)>;

// The built-in heuristic that the settings name, for major cycles.
std::unique_ptr<Policy> make_policy(const Settings& settings);
// The adaptive heuristic, for young cycles.
std::unique_ptr<Policy> make_young_policy(const Settings& settings);

}  // namespace heapling
