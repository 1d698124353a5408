// tuning.h: the constants of the heuristics. docs/heuristics.md shows each at work.
//
// A constant whose default depends on the heuristic is empty until it is set or resolved, so a
// default never replaces a choice.
#pragma once

#include <optional>

#include "heapling/support/units.h"

namespace heapling {

// The margin and the spike threshold stay between these: 25% and 99.9% two-sided confidence.
constexpr double kMinDeviations = 0.319;
constexpr double kMaxDeviations = 3.291;
constexpr unsigned kMaxAge = 15;

struct Tuning {
  // The regulator's sleep. It can grow long, because allocation cuts it short.
  Seconds control_interval_min{1e-3};
  Seconds control_interval_max{100e-3};
  Seconds control_interval_adjust_period{10e-3};
  std::optional<Seconds> uncommit_delay{};  // 5 s; compact 1 s

  // Triggers. Percentages are of the capacity.
  double min_free_percent = 10;
  double init_free_percent = 70;
  std::optional<unsigned> learning_steps{};  // 1; single mode 5
  double alloc_spike_percent = 5;
  double allocation_percent = 10;  // compact's trigger
  bool spike_rules = true;         // acceleration, momentary spike and slow spike
  // 0 is off. 5 min; 10 min for generational major cycles; compact 30 s; passive off.
  std::optional<Seconds> guaranteed_interval{};
  Seconds guaranteed_young_interval{300};
  double soft_max_slack_percent = 50;  // of the live data, once that crowds the soft maximum

  // Estimates.
  double initial_margin = 1.8;           // standard deviations
  double initial_spike_threshold = 1.8;  // standard deviations
  double decay_factor = 0.5;
  unsigned slow_samples = 100;
  Seconds slow_period_min{1e-3};  // between these, half a cycle
  Seconds slow_period_max{100e-3};
  Seconds fast_period_min{0.25e-3};  // between these, an eighth of a cycle
  Seconds fast_period_max{15e-3};
  unsigned acceleration_samples = 5;
  unsigned momentary_samples = 1;
  unsigned refills_per_sample = 4;

  // The collection set.
  std::optional<double> garbage_percent{};    // of a region: 25; compact 10
  std::optional<double> immediate_percent{};  // of all garbage: 70; compact and aggressive 100
  double ignore_garbage_percent = 5;          // of a region: never worth copying for
  double evac_reserve_percent = 5;
  double evac_waste = 1.2;

  // Escalation.
  bool degenerated_cycles = true;
  unsigned full_gc_threshold = 3;
  unsigned no_progress_threshold = 5;
  double critical_free_percent = 1;

  // Tenuring.
  bool adaptive_tenuring = true;
  unsigned fixed_tenuring_age = 7;
  unsigned min_tenuring_age = 1;
  unsigned max_tenuring_age = kMaxAge;
  double tenuring_mortality = 0.4;
  Bytes tenuring_cohort = 32_KiB;  // a smaller one says nothing about mortality
};

struct Settings;

// The settings' tuning, with whatever is empty filled in for their heuristic and mode.
Tuning resolved_tuning(const Settings& settings);

}  // namespace heapling
