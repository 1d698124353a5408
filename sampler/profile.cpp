#include "heapling/sampler/profile.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>

namespace heapling {
namespace {

// A score interval: the totals T that lie within 1.96 of their own deviations of the estimate,
// with variance taken as proportional to T. Unlike "estimate ± 1.96 sd" it holds for few samples.
double score_bound(const Estimate& estimate, double z) {
  if (estimate.value == 0) return 0;
  const double shift = z * z * estimate.variance / estimate.value / 2;
  return estimate.value + shift + std::copysign(std::sqrt(shift * (2 * estimate.value + shift)), z);
}
constexpr double kZ95 = 1.959964;

// Merges the rows that agree in type and in their innermost `depth` frames.
std::vector<ProfileRow> group(const std::vector<ProfileRow>& rows, std::size_t depth) {
  std::map<std::pair<std::string, std::vector<StackFrame>>, Tally> groups;
  for (const ProfileRow& row : rows) {
    const auto kept = static_cast<std::ptrdiff_t>(std::min(depth, row.frames.size()));
    groups[{row.type, {row.frames.begin(), row.frames.begin() + kept}}] += row;
  }
  std::vector<ProfileRow> merged;
  merged.reserve(groups.size());
  for (const auto& [key, tally] : groups) merged.push_back({tally, key.first, key.second});
  std::ranges::stable_sort(merged, std::greater{}, [](const ProfileRow& row) {
    return std::pair{row.allocated.bytes.value, row.exact_bytes};
  });
  return merged;
}

}  // namespace

Estimate& Estimate::operator+=(const Estimate& more) {
  value += more.value;
  variance += more.variance;
  unseen = std::max(unseen, more.unseen);
  return *this;
}

double Estimate::low() const { return score_bound(*this, -kZ95); }
double Estimate::high() const { return std::max(score_bound(*this, kZ95), value + unseen); }

Amount Amount::of(const HeapSample& sample) {
  const auto [bytes, objects] = sample.weight;
  const double missed = 1 - 1 / objects;
  // Three intervals' worth of bytes leave no sample one time in twenty. An object that is nearly
  // certain to be sampled has next to no variance, and yet is now and then missed whole.
  const double unseen = missed == 0 ? 0 : std::max(3 * share(sample.interval, sample.size), 1.0);
  return {.samples = 1,
          .bytes = {bytes, bytes * bytes * missed, unseen * as_double(sample.size)},
          .objects = {objects, objects * objects * missed, unseen}};
}

Amount& Amount::operator+=(const Amount& more) {
  samples += more.samples;
  bytes += more.bytes;
  objects += more.objects;
  return *this;
}

Tally& Tally::operator+=(const Tally& more) {
  allocated += more.allocated;
  live += more.live;
  exact_bytes += more.exact_bytes;
  exact_objects += more.exact_objects;
  return *this;
}

Tally Profile::total() const {
  Tally sum;
  for (const ProfileRow& row : rows) sum += row;
  return sum;
}

std::vector<ProfileRow> Profile::by_type() const { return group(rows, 0); }
std::vector<ProfileRow> Profile::by_site() const { return group(rows, 1); }

std::size_t SiteTable::Hash::operator()(const AllocationRecord& key) const {
  return StackHash{}(key.stack) + std::hash<std::string_view>{}(key.type) * 64 +
         std::bit_width(key.size.count);
}

bool SiteTable::SameRow::operator()(const AllocationRecord& a, const AllocationRecord& b) const {
  return std::bit_width(a.size.count) == std::bit_width(b.size.count) && a.type == b.type &&
         a.stack == b.stack;
}

Tally& SiteTable::tally_for(const AllocationRecord& allocation) {
  if (const auto row = tallies_.find(allocation); row != tallies_.end()) return row->second;
  AllocationRecord key = allocation;
  if (tallies_.size() >= kMaxWholeStacks) key.stack.truncate(kSiteDepth);
  return tallies_[std::move(key)];
}

Tally& SiteTable::add(const HeapSample& sample) {
  Tally& tally = tally_for(sample);
  tally.allocated += Amount::of(sample);
  return tally;
}

void SiteTable::count_exactly(const AllocationRecord& allocation) {
  Tally& tally = tally_for(allocation);
  tally.exact_bytes += allocation.size;
  ++tally.exact_objects;
}

void SiteTable::absorb(SiteTable& other) {
  for (const auto& [key, tally] : other.tallies_) tally_for(key) += tally;
  other.tallies_.clear();
}

void SiteTable::forget_live() {
  for (auto& [key, tally] : tallies_) {
    tally.live = {.bytes = {.unseen = tally.allocated.bytes.unseen},
                  .objects = {.unseen = tally.allocated.objects.unseen}};
  }
}

std::vector<ProfileRow> SiteTable::rows() const {
  Symbolizer symbolizer;
  std::vector<ProfileRow> rows;
  rows.reserve(tallies_.size());
  for (const auto& [key, tally] : tallies_) {
    rows.push_back({tally, std::string(key.type), symbolizer.frames_of(key.stack)});
  }
  // The table's order depends on where the program was loaded, and sums of doubles on their order.
  std::ranges::sort(rows, {}, [](const ProfileRow& row) {
    return std::tie(row.type, row.frames, row.allocated.bytes.value);
  });
  return rows;
}

}  // namespace heapling
