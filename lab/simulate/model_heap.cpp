#include "heapling/lab/simulate/model_heap.h"

#include <algorithm>
#include <numeric>

namespace heapling {
namespace {

// Few and large, so that a cycle costs microseconds whatever the heap's size.
constexpr std::uint64_t kRegions = 128;
constexpr double kSurvivorDensity = 0.25;

}  // namespace

ModelHeap::ModelHeap(const Settings& settings, Bytes live, double survival)
    : size_{settings.max_size},
      region_size_{size_ / kRegions},
      reserve_{percent_of(size_, settings.tuning.evac_reserve_percent)},
      max_live_{plain_max_live(size_, settings.tuning)},
      survival_{survival} {
  pack(live);
}

Bytes ModelHeap::live() const { return std::accumulate(regions_.begin(), regions_.end(), Bytes{}); }

CollectionSet ModelHeap::end_marking(Bytes live, const Policy& policy, std::mt19937_64& random) {
  const Bytes before = used();
  const Bytes growth = std::min(marking_, live - this->live());
  const Bytes turnover = std::min(scaled(marking_ - growth, survival_), this->live());
  kill(turnover, random);
  scatter(std::min(marking_, live - this->live()), random);

  std::vector<Candidate> candidates;
  candidates.reserve(regions_.size());
  for (const Bytes region : regions_) {
    candidates.push_back(
        {static_cast<std::uint32_t>(candidates.size()), region, region_size_ - region});
  }
  return policy.choose({.regions = candidates,
                        .region_size = region_size_,
                        .capacity = size_,
                        .free = size_ - used(),
                        .immediate_garbage = before - used(),
                        .max_live = max_live_});
}

void ModelHeap::kill(Bytes amount, std::mt19937_64& random) {
  const double mortality = share(amount, live());
  for (Bytes& region : regions_) region = region - scaled(region, 2 * mortality * uniform(random));
  std::erase(regions_, Bytes{});
}

void ModelHeap::scatter(Bytes survivors, std::mt19937_64& random) {
  std::uint64_t room = std::exchange(marking_, {}).count / region_size_.count;
  for (; room > 0 && survivors > Bytes{}; --room) {
    const Bytes wanted =
        std::max(scaled(region_size_, 2 * kSurvivorDensity * uniform(random)), survivors / room);
    regions_.push_back(std::min({wanted, survivors, region_size_}));
    survivors = survivors - regions_.back();
  }
  pack(survivors);
}

void ModelHeap::evacuate(const CollectionSet& chosen) {
  for (const std::uint32_t index : chosen.indices) regions_[index] = {};
  std::erase(regions_, Bytes{});
  pack(chosen.live);
}

void ModelHeap::compact() {
  const Bytes all = live();
  regions_.clear();
  pack(all);
}

void ModelHeap::pack(Bytes live) {
  for (; live > Bytes{}; live = live - region_size_)
    regions_.push_back(std::min(live, region_size_));
}

}  // namespace heapling
