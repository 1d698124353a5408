#include "heapling/sampler/throttle.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iterator>
#include <limits>
#include <stdexcept>
#include <utility>

#include "heapling/support/text.h"

namespace heapling {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kMaxCount = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t kFastRate = 10;  // from this many a second, a second has several windows
constexpr std::uint64_t kBatch = 4096;   // a very high rate accepts this many without waiting

struct Unit {
  std::string_view name;
  std::uint64_t in_period;
  std::chrono::seconds period;
};
constexpr std::array kUnits{Unit{"ns", 1'000'000'000, 1s},
                            Unit{"us", 1'000'000, 1s},
                            Unit{"ms", 1000, 1s},
                            Unit{"s", 1, 1s},
                            Unit{"m", 1, 1min},
                            Unit{"h", 1, 1h},
                            Unit{"d", 1, 24h}};

// Of candidates in order of thread.
std::uint64_t changes_of_thread(const std::vector<WeightedEvent>& candidates) {
  std::uint64_t changes = 0;
  for (std::size_t i = 1; i < candidates.size(); ++i) {
    if (candidates[i].thread != candidates[i - 1].thread) ++changes;
  }
  return changes;
}

}  // namespace

ThrottleRate::ThrottleRate(std::string_view text) : off_(trimmed(text) == "off") {
  if (off_) return;
  const std::size_t slash = text.find('/');
  const std::string_view digits = trimmed(text.substr(0, slash));
  const std::string_view name =
      slash == std::string_view::npos ? "" : trimmed(text.substr(slash + 1));
  const auto* unit = std::ranges::find(kUnits, name, &Unit::name);
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count_);
  if (unit == kUnits.end() || error != std::errc{} || end != digits.end()) {
    throw std::invalid_argument(
        fmt::format("'{}' is not a throttle rate: give off, or a whole number below 2^64, a slash "
                    "and one of ns, us, ms, s, m, h, d, as in 150/s",
                    text));
  }
  count_ = count_ > kMaxCount / unit->in_period ? kMaxCount : count_ * unit->in_period;
  const auto seconds = static_cast<std::uint64_t>(unit->period.count());
  if (count_ >= kFastRate * seconds) {
    count_ /= seconds;
  } else {
    period_ = unit->period;
  }
}

double ThrottleRate::per_second() const {
  return off_ ? HUGE_VAL : static_cast<double>(count_) / period_.count();
}

unsigned ThrottleRate::windows_per_period() const {
  return period_ == 1s && count_ >= kFastRate ? 5 : 1;
}

std::uint64_t ThrottleRate::quota(unsigned index) const {
  return count_ / windows_per_period() + (index < count_ % windows_per_period() ? 1 : 0);
}

Throttle::Verdict Throttle::offer(Seconds now, std::uint32_t thread, Bytes weight) {
  if (rate_.is_off()) return Verdict::kJoins;
  if (!has_room(now)) return Verdict::kRefused;
  if (held_.size() < wanted_) return Verdict::kJoins;
  // Merges at once if the two make under half an event. That leaves thin() small pieces to share.
  const auto last = last_of(thread);
  if (last == held_.rend() || last->weight + weight > held_weight_ / (2 * wanted_)) {
    return Verdict::kJoins;
  }
  held_weight_ += weight;
  return absorb(*last, weight) ? Verdict::kReplaces : Verdict::kLost;
}

void Throttle::hold(WeightedEvent candidate, Verdict verdict) {
  if (rate_.is_off()) return accepted_.push_back(std::move(candidate));
  if (verdict == Verdict::kReplaces) {
    const auto last = last_of(candidate.thread);
    if (last == held_.rend()) return;  // the window has ended since offer()
    candidate.weight = last->weight;
    *last = std::move(candidate);
    return;
  }
  if (!has_room(candidate.time)) return;
  held_weight_ += candidate.weight;
  held_.push_back(std::move(candidate));
  // These two bound the memory that is held.
  if (held_.size() >= kBatch && wanted_ >= 2 * kBatch) accept(kBatch);
  if (held_.size() / 4 >= wanted_) thin(2 * wanted_);
}

void Throttle::advance(Seconds now) {
  if (now < window_end_ || held_.empty()) return;
  spacing_ = held_weight_ / wanted_;
  accept(wanted_);
}

void Throttle::flush(Seconds now) {
  advance(now);
  if (held_.empty()) return;
  const double passed = std::max(0.0, (now - held_since_) / (window_end_ - held_since_));
  accept(static_cast<std::uint64_t>(passed * static_cast<double>(wanted_)) + 1);
  held_since_ = now;
}

// A window that is cut short gets its events as far apart as the one before had them.
void Throttle::finish() {
  accept(spacing_ == 0_B ? wanted_ : (held_weight_.count / spacing_.count) + 1);
}

// The candidate that finds a window over is the first of the next.
bool Throttle::has_room(Seconds now) {
  advance(now);
  if (windows_ == 0 || now >= window_end_) {
    const auto index = static_cast<unsigned>(windows_++ % rate_.windows_per_period());
    wanted_ = rate_.quota(index) + (index == 0 ? 0 : wanted_);
    held_since_ = now;
    window_end_ = now + rate_.window();
  }
  return wanted_ != 0;
}

std::vector<WeightedEvent>::reverse_iterator Throttle::last_of(std::uint32_t thread) {
  return std::ranges::find(held_.rbegin(), held_.rend(), thread, &WeightedEvent::thread);
}

// Adds a later candidate's weight to `earlier`. Returns whether the later one is the survivor.
bool Throttle::absorb(WeightedEvent& earlier, Bytes weight) {
  earlier.weight += weight;
  const double uniform = std::ldexp(generator_.next() - 0.5, -int{Generator::kBits});
  return uniform < share(weight, earlier.weight);
}

// Merges neighbours until `count` are left, of about equal weight.
void Throttle::thin(std::uint64_t count) {
  if (held_.size() <= count) return;
  std::ranges::stable_sort(held_, {}, &WeightedEvent::thread);
  // A few threads are kept apart, so that each one's total is exact. Many would use up the quota.
  std::uint64_t later_threads = changes_of_thread(held_);
  if (later_threads > count / 4) later_threads = 0;

  std::size_t last = 0;       // the survivors so far are held_[0] to held_[last]
  Bytes rest = held_weight_;  // from held_[last] on
  for (std::size_t i = 1; i < held_.size(); ++i) {
    WeightedEvent next = std::move(held_[i]);
    const std::uint64_t spare = count - 1 - last - later_threads;
    const bool new_thread = later_threads != 0 && next.thread != held_[last].thread;
    const bool full = held_[last].weight + next.weight / 2 > rest / (spare + 1);
    const bool room_for_all = held_.size() - i <= spare + later_threads;
    if (new_thread || (spare != 0 && (full || room_for_all))) {
      if (new_thread) --later_threads;
      rest = rest - held_[last].weight;
      held_[++last] = std::move(next);
    } else if (absorb(held_[last], next.weight)) {
      next.weight = held_[last].weight;
      held_[last] = std::move(next);
    }
  }
  held_.resize(last + 1);
}

// Accepts at most `count`, which stand for all that are held.
void Throttle::accept(std::uint64_t count) {
  thin(std::min(count, wanted_));
  wanted_ -= held_.size();
  std::ranges::stable_sort(held_, {}, &WeightedEvent::time);
  std::ranges::move(held_, std::back_inserter(accepted_));
  held_.clear();
  held_weight_ = {};
}

}  // namespace heapling
