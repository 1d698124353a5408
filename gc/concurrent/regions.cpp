#include "heapling/gc/concurrent/regions.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "heapling/support/platform/mapping.h"
#include "heapling/support/platform/sanitizers.h"

namespace heapling::core {
namespace {

std::span<std::byte> bytes_of(const Region& region) {
  return {address_of(region.begin), address_of(region.end)};
}

void set_usable(const Region& region, bool usable) {
  set_addressable(bytes_of(region).data(), bytes_of(region).size(), usable);
}

}  // namespace

Regions::Regions(const Settings& settings, Scheduler& scheduler)
    : scheduler_(scheduler),
      reservation_(settings.max_size),
      shift_(std::countr_zero(words_in(settings.region_size))),
      poison_(settings.verify),
      always_(settings.records_history() ? state::kWatched : 0),
      regions_(reservation_.size() >> shift_),
      lock_(scheduler) {
  if (settings.pretouch) {
    touch(reservation_.bytes());
    committed_count_.store(regions_.size(), kRelaxed);
  }
  Words begin = reservation_.begin();
  for (Region& region : regions_) {
    region.begin = static_cast<Offset>(begin);
    region.committed = settings.pretouch;
    begin += region_words();
  }
  free_from(0);
}

Region* Regions::take(Age age, Taker taker) {
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  if (!may_take(1, taker)) return nullptr;
  Region& region = *free_.back();
  free_.pop_back();
  uncommitted_ = std::min(uncommitted_, free_.size());
  occupy(region, Region::Use::kObjects, 0);
  enlist(region, age, age == 0 ? state::kEden : 0);
  return &region;
}

// Searches from the top, since single regions are handed out from the bottom.
Region* Regions::take_humongous(Words words, Age age) {
  const std::size_t count = regions_for(words);
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  std::size_t run = 0;
  for (Region& first : regions_ | std::views::reverse) {
    run = first.use == Region::Use::kFree ? run + 1 : 0;
    if (run < count) continue;
    if (!may_take(count, Taker::kMutator)) return nullptr;
    occupy(first, Region::Use::kHumongous, words);
    std::erase_if(free_, [](const Region* region) { return region->use != Region::Use::kFree; });
    uncommitted_ = 0;
    enlist(first, age, age == 0 ? state::kEden : 0);
    return &first;
  }
  return nullptr;
}

bool Regions::may_take(std::size_t count, Taker taker) {
  const std::size_t reserve = reserve_.load(kRelaxed);
  if (free_.size() < count + (taker == Taker::kMutator ? reserve : 0)) return false;
  taken_.fetch_add(count, kRelaxed);
  if (taker == Taker::kMutator) {
    taken_by_mutators_.fetch_add(count, kRelaxed);
  } else if (reserve > 0) {
    reserve_.store(reserve - 1, kRelaxed);
  }
  free_count_.store(free_.size() - count, kRelaxed);
  return true;
}

std::span<Region> Regions::parts_of(Region& region) const {
  return {&region, (region.end - region.begin) >> shift_};
}

void Regions::occupy(Region& region, Region::Use use, Words used) {
  const std::size_t count = std::max<std::size_t>(1, regions_for(used));
  region.end = static_cast<Offset>(region.begin + (count * region_words()));
  region.top.store(static_cast<Offset>(region.begin + used), kRelaxed);
  for (Region& part : parts_of(region)) {
    publish(part.use, &part == &region ? use : Region::Use::kContinuation);
    if (!std::exchange(part.committed, true)) committed_count_.fetch_add(1, kRelaxed);
  }
  set_usable(region, true);
}

void Regions::enlist(Region& region, Age age, State extra) {
  publish(region.age, age);
  const State old_state = state::kOld | (guarded_ ? state::kGuarded : 0);
  set_state(region.begin, region.end - region.begin,
            (region.old() ? old_state : state::kYoung) | always_ | extra);
  (region.old() ? old_ : young_).push_back(&region);
  if (region.old()) old_count_.fetch_add(parts_of(region).size(), kRelaxed);
}

void Regions::relabel(Region& region, Age age) {
  if (region.old()) old_count_.fetch_sub(parts_of(region).size(), kRelaxed);
  enlist(region, age, 0);
}

// They will be taken again in the order given, which keeps neighbours together for prefetching.
void Regions::release(const RegionList& regions) {
  const std::scoped_lock guard{lock_};
  std::size_t old = 0;
  for (Region* region : regions | std::views::reverse) {
    if (poison_) std::fill(address_of(region->begin), address_of(region->used_end()), kPoison);
    if (region->old()) old += parts_of(*region).size();
    for (Region& part : parts_of(*region)) make_free(part);
  }
  old_count_.fetch_sub(old, kRelaxed);
}

void Regions::make_free(Region& region) {
  publish(region.use, Region::Use::kFree);
  region.end = static_cast<Offset>(region.begin + region_words());
  publish(region.marked, false);
  region.freed_at = kForever;
  set_state(region.begin, region_words(), 0);
  if (region.committed) set_usable(region, false);
  free_.push_back(&region);
  free_count_.store(free_.size(), kRelaxed);
}

void Regions::set_guarded(bool guarded) {
  if (std::exchange(guarded_, guarded) == guarded) return;
  for (const Region* region : prefetched(old_)) {
    region->change_state(guarded ? state::kGuarded : 0, state::kGuarded);
  }
}

void Regions::set_reserve(Bytes size) { reserve_.store(regions_for(words_in(size)), kRelaxed); }

void Regions::seize_all() {
  const std::scoped_lock guard{lock_};
  for (const Region* region : free_) set_usable(*region, true);
  free_.clear();
  uncommitted_ = 0;
  old_.clear();
  old_count_.store(0, kRelaxed);
}

void Regions::assign_old(Region& region, Region::Use use, Words used) {
  occupy(region, use, used);
  for (Region& part : parts_of(region)) publish(part.marked, false);
  enlist(region, kOldAge, 0);
}

void Regions::free_from(std::size_t first) {
  const std::scoped_lock guard{lock_};
  free_count_.store(0, kRelaxed);
  for (Region& region : all().subspan(first) | std::views::reverse) {
    if (poison_ && region.use != Region::Use::kFree) {
      std::fill_n(address_of(region.begin), size_of(1).count, kPoison);
    }
    make_free(region);
  }
}

// A region is stamped when it is first seen free, which spares pauses from reading the clock.
Bytes Regions::uncommit_one(Seconds time) {
  const std::scoped_lock guard{lock_};
  for (Region* region : free_ | std::views::reverse) {
    if (region->freed_at != kForever) break;
    region->freed_at = scheduler_.now();
  }
  const auto is_free = [](const Region& region) { return region.use == Region::Use::kFree; };
  for (; uncommitted_ < free_.size(); ++uncommitted_) {
    const Region& region = *free_[uncommitted_];
    if (!region.committed) continue;
    if (region.freed_at > time) break;
    // If a neighbour is in use, they go together once that has been free for long enough.
    const std::span<Region> page = page_of(region);
    if (!std::ranges::all_of(page, is_free)) continue;
    discard({address_of(page.front().begin), address_of(page.back().end)});
    std::size_t count = 0;
    for (Region& part : page) count += std::exchange(part.committed, false) ? 1 : 0;
    committed_count_.fetch_sub(count, kRelaxed);
    return size_of(count);
  }
  return {};
}

// The kernel takes back only whole pages, and on some machines one page holds two regions.
std::span<Region> Regions::page_of(const Region& region) {
  const std::size_t count = regions_for(words_in(Bytes{kLargestPage}));
  const std::size_t first = static_cast<std::size_t>(&region - regions_.data()) / count * count;
  return all().subspan(first, std::min(count, regions_.size() - first));
}

HeapUsage Regions::usage() const {
  const Bytes old = size_of(old_count_.load(kRelaxed));
  return {.young = size_of(regions_.size()) - free() - old,
          .old = old,
          .committed = size_of(committed_count_.load(kRelaxed))};
}

}  // namespace heapling::core
