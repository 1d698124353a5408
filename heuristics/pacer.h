// pacer.h: how much collecting a mutator owes for what it has just allocated.
//
// Once a cycle has used more of its memory than it has done of its work, each byte allocated pays
// its share of the work that is left. So the two run out together.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "heapling/support/settings/settings.h"

namespace heapling {

struct Progress {
  Seconds expected_work{};  // what the cycle before took
  Seconds work_done{};
  Bytes runway{};  // the memory that mutators had when it began
  Bytes runway_left{};
  bool workers_running = true;
};

struct Assist {
  enum class Reason : std::uint8_t { kNone, kStandingIn, kBehind };

  Reason reason = Reason::kNone;
  Seconds time{};
};

// For Observation::worth. If mutators are to do the work, an early start only spreads it more
// thinly. A young cycle's nursery already leaves it room. Single mode starts as Shenandoah does.
constexpr std::optional<Bytes> worth_of_an_early_start(Bytes capacity, CycleKind kind, Mode mode,
                                                       bool workers_can_run) {
  if (mode == Mode::kSingle) return workers_can_run ? std::nullopt : std::optional{Bytes{}};
  if (kind < CycleKind::kMajor) return capacity / 8;
  return capacity / (workers_can_run ? 3 : 6);
}

// `elapsed` is how long the mutator took to allocate those bytes.
constexpr Assist assist_owed(const Progress& cycle, Bytes allocated, Seconds elapsed) {
  // With no processor for a worker, mutators split their time evenly with the collector.
  const Assist least =
      cycle.workers_running ? Assist{} : Assist{Assist::Reason::kStandingIn, elapsed};

  // A cycle that has outlasted its forecast is taken to have a quarter as much again to go.
  const Seconds work_left =
      std::max({cycle.expected_work - cycle.work_done, cycle.work_done / 4, Seconds{50e-6}});
  const double work_share = work_left / (work_left + cycle.work_done);
  // Workers have the first quarter of the memory to show that they can keep up alone.
  constexpr double kGrace = 0.75;
  if (share(cycle.runway_left, cycle.runway) > kGrace * work_share) return least;

  const Seconds due = work_left * share(allocated, std::max(cycle.runway_left, allocated));
  return due > least.time ? Assist{Assist::Reason::kBehind, due} : least;
}

}  // namespace heapling
