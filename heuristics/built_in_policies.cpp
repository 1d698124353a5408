// built_in_policies.cpp: the five heuristics.
//
// Each uses only what policy.h offers to a user's own.
#include "heapling/heuristics/policy.h"

namespace heapling {
namespace {

bool garbage_rich(const Candidate& region, const CollectionSetInputs& heap, const Tuning& tuning) {
  return region.garbage > percent_of(heap.region_size, tuning.garbage_percent.value_or(0));
}

// Starts as late as its forecasts allow, and copies as little as meets its goal.
class Adaptive final : public Policy {
  using Policy::Policy;

  Trigger trigger(const Outlook& heap) const override {
    if (auto decision = minimum_free(heap, tuning())) return decision;
    if (auto decision = learning(heap, tuning())) return decision;
    if (!tuning().spike_rules) return average_rate(heap);
    if (auto decision = acceleration(heap)) return decision;
    if (auto decision = momentary_spike(heap)) return decision;
    if (auto decision = average_rate(heap)) return decision;
    return slow_spike(heap);
  }
  Bytes level(const Outlook& heap) const override { return adaptive_level(heap, tuning()); }
  bool take(const Candidate& region, const CollectionSet& chosen,
            const CollectionSetInputs& heap) const override {
    if (chosen.live + region.live > heap.max_live) return false;
    if (!heap.wanted && garbage_rich(region, heap, tuning())) return true;
    // Copies go into holes, if there are any, so then the whole region is gained.
    const bool goal_met = heap.wanted ? chosen.live + chosen.garbage >= *heap.wanted
                                      : chosen.garbage >= garbage_goal(heap, tuning());
    return !goal_met &&
           region.garbage > percent_of(heap.region_size, tuning().ignore_garbage_percent);
  }
};

// Fixed thresholds, and no forecast.
class Static final : public Policy {
  using Policy::Policy;

  Trigger trigger(const Outlook& heap) const override { return minimum_free(heap, tuning()); }
  Bytes level(const Outlook& heap) const override {
    return percent_of(heap.capacity, tuning().min_free_percent);
  }
  bool take(const Candidate& region, const CollectionSet& /*chosen*/,
            const CollectionSetInputs& heap) const override {
    return garbage_rich(region, heap, tuning());
  }
};

// Spends time to keep the footprint small.
class Compact final : public Policy {
  using Policy::Policy;

  Trigger trigger(const Outlook& heap) const override {
    if (auto decision = minimum_free(heap, tuning())) return decision;
    return allocation_threshold(heap, tuning());
  }
  bool garbage_first() const override { return false; }
  bool take(const Candidate& region, const CollectionSet& chosen,
            const CollectionSetInputs& heap) const override {
    return garbage_rich(region, heap, tuning()) && chosen.live + region.live < heap.free * 3 / 4;
  }
};

// Always collecting and always moving: for finding bugs.
class Aggressive final : public Policy {
  using Policy::Policy;

  Trigger trigger(const Outlook& /*heap*/) const override {
    return Decision{.rule = Rule::kAlways};
  }
  bool take(const Candidate& region, const CollectionSet& /*chosen*/,
            const CollectionSetInputs& /*heap*/) const override {
    return region.garbage > Bytes{};
  }
};

// Leaves it to allocation failures, which stop the world.
class Passive final : public Policy {
  using Policy::Policy;

  Trigger trigger(const Outlook& /*heap*/) const override { return {}; }
  bool garbage_first() const override { return false; }
  bool take(const Candidate& region, const CollectionSet& chosen,
            const CollectionSetInputs& heap) const override {
    const Bytes room = std::max(heap.max_live, scaled(heap.free, 1 / tuning().evac_waste));
    return garbage_rich(region, heap, tuning()) && chosen.live + region.live < room;
  }
};

}  // namespace

std::unique_ptr<Policy> make_policy(const Settings& settings) {
  switch (settings.heuristics) {
    case Heuristics::kStatic:
      return std::make_unique<Static>(settings);
    case Heuristics::kCompact:
      return std::make_unique<Compact>(settings);
    case Heuristics::kAggressive:
      return std::make_unique<Aggressive>(settings);
    case Heuristics::kPassive:
      return std::make_unique<Passive>(settings);
    case Heuristics::kAdaptive:
      break;
  }
  return std::make_unique<Adaptive>(settings);
}

std::unique_ptr<Policy> make_young_policy(const Settings& settings) {
  Settings young = settings;
  young.tuning.guaranteed_interval = Seconds{};  // young_trigger() has that rule
  return std::make_unique<Adaptive>(young);
}

}  // namespace heapling
