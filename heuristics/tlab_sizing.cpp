#include "heapling/heuristics/tlab_sizing.h"

#include <algorithm>
#include <cmath>

namespace heapling {
namespace {

constexpr Bytes kWord = 8_B;

constexpr Bytes whole_words(Bytes size) { return kWord * (size.count / kWord.count); }

// All threads can hold a buffer of this size at once, with half of the space to spare.
Bytes largest_in(const TlabSpace& space) {
  return space.capacity / 2 / std::max(1U, space.attached_threads);
}

}  // namespace

// The nth value weighs allocation_weight percent, or 1/n while that is more.
void TlabSizing::learn(DecayingAverage& average, double value) const {
  const auto percent =
      std::max<std::uint64_t>(settings_.allocation_weight, 100 / (average.count() + 1));
  average.move_towards(value, static_cast<double>(percent) / 100);
}

TlabSizing::TlabSizing(const TlabSettings& settings, Bytes largest)
    : settings_{settings}, largest_{largest} {
  learn(threads_, 1);
}

// A buffer is half used, on average, when a cycle retires it.
unsigned TlabSizing::refill_goal() const {
  return std::max(2U, 100 / (2 * settings_.waste_target_percent));
}

TlabBudget TlabSizing::start(const TlabSpace& space) const {
  const double threads = std::max(1.0, std::round(threads_.mean()));
  TlabBudget thread{.desired = settings_.size > Bytes{} ? within_limits(settings_.size)
                                                        : size_for(1 / threads, space)};
  learn(thread.share, share(thread.desired * refill_goal(), space.capacity));
  refilled(thread);
  return thread;
}

bool TlabSizing::keep_tail(TlabBudget& thread, Bytes tail) const {
  if (tail <= thread.waste_limit) return false;
  thread.waste_limit += kWord * settings_.waste_increment_words;
  return true;
}

std::optional<TlabRequest> TlabSizing::request(const TlabBudget& thread, Bytes object,
                                               Bytes obtainable) const {
  const TlabRequest request{.least = std::max(object, within_limits({})),
                            .wanted = std::min({obtainable, thread.desired + object, largest_})};
  if (!settings_.enabled || request.wanted < request.least) return {};
  return request;
}

void TlabSizing::refilled(TlabBudget& thread) const {
  thread.waste_limit = whole_words(thread.desired / settings_.refill_waste_fraction);
}

void TlabSizing::end_epoch(const TlabEpoch& epoch) {
  if (epoch.allocating_threads > 0) learn(threads_, epoch.allocating_threads);
}

void TlabSizing::resize(TlabBudget& thread, Bytes allocated, const TlabEpoch& epoch,
                        const TlabSpace& space) const {
  if (!settings_.resize) return;
  // Enough refills make a share meaningful, however early the cycle came.
  const bool telling = epoch.refills >= refill_goal() || epoch.allocated > space.capacity / 2;
  if (telling && allocated > Bytes{}) {
    learn(thread.share, std::min(1.0, share(allocated, epoch.allocated)));
  }
  thread.desired = size_for(thread.share.mean(), space);
  refilled(thread);
}

void TlabSizing::fit(TlabBudget& thread, const TlabSpace& space) const {
  if (!settings_.resize || thread.desired == within_limits(settings_.size)) return;
  thread.desired = within_limits(std::min(thread.desired, largest_in(space)));
}

Bytes TlabSizing::within_limits(Bytes size) const {
  return whole_words(std::min(std::max(size, settings_.min_size), largest_));
}

Bytes TlabSizing::size_for(double share_of_space, const TlabSpace& space) const {
  return within_limits(
      std::min(scaled(space.capacity, share_of_space) / refill_goal(), largest_in(space)));
}

}  // namespace heapling
