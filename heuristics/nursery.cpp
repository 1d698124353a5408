#include "heapling/heuristics/nursery.h"

#include <algorithm>
#include <utility>

namespace heapling {
namespace {

constexpr double kMostSurvives = 0.6;
constexpr double kMostPatience = 64;
// Copying a byte costs some ten times what allocating it does.
constexpr double kGrowAbove = 0.002;
constexpr double kShrinkBelow = 0.0005;
// Visiting a root takes about as long as copying this much.
constexpr Bytes kRootCost = 2_B;

}  // namespace

Nursery::Nursery(const Settings& settings, Bytes capacity)
    : fixed_(settings.nursery_size),
      region_(settings.region_size),
      smallest_(smallest_for(capacity)),
      largest_(capacity),
      may_promote_(settings.wholesale_promotion),
      wanted_(smallest_),
      plan_{.size = smallest_, .survival = 0.25} {}

void Nursery::learn(const YoungOutcome& cycle) {
  if (cycle.eden.collected < std::min(plan_.size, smallest_) / 4) return;
  const bool probed = std::exchange(probing_, false);
  if (probed) collected_ = survived_ = copied_ = DecayingAverage{};
  collected_.move_towards(as_double(cycle.eden.collected), 0.25);
  survived_.move_towards(as_double(cycle.eden.survived), 0.25);
  copied_.move_towards(as_double(cycle.copied + kRootCost * cycle.roots), 0.25);
  most_copied_ =
      std::max(0.9 * most_copied_, std::min(1.0, share(cycle.copied, cycle.eden.collected)));
  if (fixed_ == Bytes{} && plan_.size < wanted_) cramped_work_ += cycle.work;
  plan_.survival = survived_.mean() / collected_.mean();

  plan_.wholesale = may_promote_ && plan_.survival > kMostSurvives;
  patience_ = plan_.wholesale ? std::min(4 * patience_, kMostPatience) : 1;
  plan_.probe_at = cycle.now + cycle.work * patience_ * share(smallest_, cycle.eden.collected);
  if (probed) return;
  const double copied = copied_.mean() / collected_.mean();
  if (copied > kGrowAbove) {
    wanted_ = std::min(wanted_ * (copied > 10 * kGrowAbove ? 4 : 2), largest_);
  } else if (copied < kShrinkBelow) {
    wanted_ = std::max(wanted_ * 7 / 8, smallest_);
  }
}

void Nursery::major_ended(Bytes regions_freed) {
  cramped_work_ = {};
  wait_ = regions_freed > plan_.size / 8 ? 2 : std::min(4 * wait_, kMostPatience);
}

void Nursery::probe() {
  plan_.wholesale = false;
  probing_ = true;
}

void Nursery::fit(Bytes capacity, Bytes room) {
  smallest_ = smallest_for(capacity);
  largest_ = std::max(capacity, smallest_);
  wanted_ = std::clamp(wanted_, smallest_, largest_);
  // The survivors need room too, and so does what is allocated while they are copied.
  const Bytes most = scaled(room, 0.9 / (1 + (1.5 * most_copied_)));
  const Bytes size = probing_ || plan_.wholesale ? smallest_ : wanted_;
  plan_.size = fixed_ != Bytes{} ? fixed_ : std::max(region_, std::min(size, most));
}

Bytes Nursery::smallest_for(Bytes capacity) const {
  return std::clamp(capacity / 16, region_, std::max(4_MiB, region_ * 4));
}

Bytes Nursery::room(Bytes spare) const {
  return std::max(least_room(), fixed_ != Bytes{} ? fixed_ : std::min(wanted_ * 2, spare / 3));
}

Bytes Nursery::least_room() const { return fixed_ != Bytes{} ? fixed_ : smallest_ * 2; }

}  // namespace heapling
