#include "heapling/gc/concurrent/regions.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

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
      lock_(scheduler),
      committed_(reservation_.bytes(), settings.region_size, settings.pretouch) {
  Words begin = reservation_.begin();
  for (Region& region : regions_) {
    region.begin = static_cast<Offset>(begin);
    begin += region_words();
  }
  free_from(0);
}

Region* Regions::take(Age age, Taker taker, Words size, Region::Use use) {
  const std::size_t count = regions_for(size);
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  const std::size_t reserve = reserve_.load(kRelaxed);
  if (free_.size() < count + (taker == Taker::kMutator ? reserve : 0)) return nullptr;
  Region* region = find_free(count);
  if (region == nullptr) return nullptr;
  free_count_.store(free_.size(), kRelaxed);
  if (taker == Taker::kCollector) reserve_.store(reserve - std::min(reserve, count), kRelaxed);
  count_taken(count * region_words(), taker);
  occupy(*region, use, size, use == Region::Use::kHumongous ? size : 0);
  enlist(*region, age, age == 0 ? state::kEden : 0);
  return region;
}

// Takes them off the free list: the one that was freed last, or else the lowest run.
Region* Regions::find_free(std::size_t count) {
  if (count == 1) {
    Region* latest = free_.back();
    free_.pop_back();
    uncommitted_ = std::min(uncommitted_, free_.size());
    return latest;
  }
  std::size_t run = 0;
  for (Region& last : regions_) {
    run = last.use == Region::Use::kFree ? run + 1 : 0;
    if (run < count) continue;
    Region* first = &last - (count - 1);
    std::erase_if(free_, [&](const Region* it) { return first <= it && it <= &last; });
    uncommitted_ = 0;
    return first;
  }
  return nullptr;
}

void Regions::take_holes(Words size, Taker taker) {
  holes_.fetch_sub(size, kRelaxed);
  count_taken(size, taker);
}

void Regions::count_taken(Words size, Taker taker) {
  taken_.fetch_add(size, kRelaxed);
  if (taker == Taker::kMutator) taken_by_mutators_.fetch_add(size, kRelaxed);
}

void Regions::occupy(Region& region, Region::Use use, Words size, Words used) {
  region.end = static_cast<Offset>(region.begin + (regions_for(size) * region_words()));
  region.top.store(static_cast<Offset>(region.begin + used), kRelaxed);
  for (Region& part : parts_of(region)) {
    publish(part.marked, false);
    part.place = static_cast<std::uint32_t>(&part - &region);
    publish(part.use, part.place == 0 ? use : Region::Use::kContinuation);
  }
  if (region.humongous()) wasted_.fetch_add(region.size() - used, kRelaxed);
  committed_.commit(bytes_of(region));
  set_usable(region, true);
}

void Regions::enlist(Region& region, Age age, State extra) {
  publish(region.age, age);
  const State old_state = state::kOld | (guarded_ ? state::kGuarded : 0);
  set_state(region.begin, region.size(),
            (region.old() ? old_state : state::kYoung) | always_ | extra);
  (region.old() ? old_ : young_).push_back(&region);
  if (region.old()) old_count_.fetch_add(parts_of(region).size(), kRelaxed);
}

void Regions::relabel(Region& region, Age age) {
  if (region.old()) old_count_.fetch_sub(parts_of(region).size(), kRelaxed);
  enlist(region, age, 0);
}

void Regions::make_all_young() {
  for (Region* region : std::exchange(old_, {})) {
    publish(region->marked, region->marked && region->humongous());
    relabel(*region, region->humongous() ? kOldAge : 0);
  }
}

// They will be taken again in the order given, which keeps neighbours together for prefetching.
void Regions::release(const RegionList& regions) {
  const std::scoped_lock guard{lock_};
  std::size_t old = 0;
  for (Region* region : regions | std::views::reverse) {
    if (poison_) std::fill(address_of(region->begin), address_of(region->used_end()), kPoison);
    if (region->old()) old += parts_of(*region).size();
    if (region->humongous()) wasted_.fetch_sub(region->end - region->used_end(), kRelaxed);
    for (Region& part : parts_of(*region)) make_free(part);
  }
  old_count_.fetch_sub(old, kRelaxed);
}

void Regions::make_free(Region& region) {
  publish(region.use, Region::Use::kFree);
  region.end = static_cast<Offset>(region.begin + region_words());
  region.place = 0;
  publish(region.marked, false);
  region.freed_at = kForever;
  set_state(region.begin, region_words(), 0);
  if (committed_.holds(address_of(region.begin))) set_usable(region, false);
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
  wasted_.store(0, kRelaxed);
}

void Regions::assign_old(Region& region, Region::Use use, Words used) {
  occupy(region, use, used, used);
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
  const auto is_free = [](const std::byte* place) { return state_at(words_to(place)) == 0; };
  for (; uncommitted_ < free_.size(); ++uncommitted_) {
    const Region& region = *free_[uncommitted_];
    if (!committed_.holds(address_of(region.begin))) continue;
    if (region.freed_at > time) break;
    const Bytes size = committed_.discard_around(address_of(region.begin), is_free);
    if (size != Bytes{}) return size;
  }
  return {};
}

HeapUsage Regions::usage() const {
  const Bytes old = size_of(old_count_.load(kRelaxed));
  const Bytes in_holes = holes();
  return {size() - free() - old, old - in_holes, committed_.size(), in_holes};
}

}  // namespace heapling::core
