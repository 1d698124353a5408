#include "heapling/heuristics/escalation.h"

namespace heapling {

bool good_progress(const Occupancy& before, const Occupancy& after, const Settings& settings) {
  constexpr double kOnePoint = 0.01;
  if (after.available < percent_of(settings.max_size, settings.tuning.critical_free_percent))
    return false;
  return before.used - after.used >= settings.region_size ||
         before.internal_fragmentation - after.internal_fragmentation >= kOnePoint ||
         before.external_fragmentation - after.external_fragmentation >= kOnePoint;
}

Escalation::Escalation(const Settings& settings)
    : tuning_{settings.tuning},
      passive_{settings.heuristics == Heuristics::kPassive},
      generational_{settings.mode == Mode::kGenerational} {}

std::optional<CycleKind> Escalation::next(std::optional<CycleKind> tried,
                                          const Shortage& shortage) const {
  if (tried >= CycleKind::kFull) return {};
  for (const CycleKind kind : {CycleKind::kYoung, CycleKind::kMajor, CycleKind::kDegenerated}) {
    if (kind > tried && worth_trying(kind, shortage)) return kind;
  }
  return CycleKind::kFull;
}

bool Escalation::worth_trying(CycleKind kind, const Shortage& shortage) const {
  if (futile_streak_ > tuning_.no_progress_threshold) return false;
  if (kind == CycleKind::kYoung) return !passive_ && shortage.young_regions;
  if (kind == CycleKind::kMajor) return !passive_;
  if (!tuning_.degenerated_cycles || futile_degenerated_streak_ >= 2) return false;
  // It collects only when the heap is full, so a degenerated cycle has little room to copy into.
  if (passive_) return !sliding_needed_;
  // Only sliding makes free regions adjacent.
  if (generational_ && shortage.humongous) return false;
  return degenerated_streak_ <= tuning_.full_gc_threshold;
}

void Escalation::collection_ended(CycleKind kind, bool progress) {
  // A young cycle may well free nothing in a healthy heap.
  if (progress) {
    futile_streak_ = 0;
  } else if (kind != CycleKind::kYoung) {
    ++futile_streak_;
  }
  if (kind == CycleKind::kDegenerated) {
    ++degenerated_streak_;
    futile_degenerated_streak_ = progress ? 0 : futile_degenerated_streak_ + 1;
  } else if (kind == CycleKind::kFull || (kind == CycleKind::kMajor && progress)) {
    degenerated_streak_ = futile_degenerated_streak_ = 0;
  }
}

void Escalation::garbage_found(Bytes all, Bytes without_sliding) {
  sliding_needed_ = without_sliding < all * 3 / 4;
}

}  // namespace heapling
