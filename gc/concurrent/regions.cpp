#include "heapling/gc/concurrent/regions.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "heapling/support/platform/sanitizers.h"

namespace heapling::core {
namespace {

void set_usable(Range words, bool usable) {
  set_addressable(address_of(words.begin), bytes_in(words.size()).count, usable);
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
      committed_(reservation_.bytes(), settings.region_size, settings.pretouch, scheduler) {
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    regions_[i].begin = static_cast<Offset>(begin_of(i));
  }
}

Region* Regions::take(Age age, Taker taker, Words size, bool humongous) {
  const std::size_t count = regions_for(size);
  scheduler_.step();
  const std::scoped_lock guard{lock_};
  const std::size_t reserve = reserve_.load(kRelaxed);
  if (free() < size_of(count + (taker == Taker::kMutator ? reserve : 0))) return nullptr;
  Region* region = find_free(count);
  if (region == nullptr) return nullptr;
  reached_.store(std::max<std::size_t>(reached().size(), region + count - regions_.data()),
                 kRelaxed);
  if (taker == Taker::kCollector) reserve_.store(reserve - std::min(reserve, count), kRelaxed);
  count_taken(count * region_words(), taker);
  occupy(*region, humongous, size, humongous ? size : 0);
  label(*region, age, age == 0 ? state::kEden : 0);
  return region;
}

// The lowest run. So the same few regions serve each nursery, and the top of the heap stays idle.
Region* Regions::find_free(std::size_t count) {
  while (!is_free(lowest_free_)) ++lowest_free_;
  for (std::size_t last = lowest_free_, run = 0; last < regions_.size(); ++last) {
    run = is_free(last) ? run + 1 : 0;
    if (run == count) return &regions_[last + 1 - count];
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

void Regions::occupy(Region& region, bool humongous, Words size, Words used) {
  const std::span parts{&region, regions_for(size)};
  region.end = static_cast<Offset>(region.begin + (parts.size() << shift_));
  region.top.store(static_cast<Offset>(region.begin + used), kRelaxed);
  publish(region.humongous, humongous);
  publish(region.taken_after, markings());
  for (Region& part : parts) {
    publish(part.place, static_cast<std::uint32_t>(&part - &region));
    part.free_since = kForever;
  }
  used_.fetch_add(region.size(), kRelaxed);
  wasted_.fetch_add(region.bounds().wasted, kRelaxed);
  committed_.commit({address_of(region.begin), address_of(region.end)});
  set_usable({region.begin, region.end}, true);
}

void Regions::label(Region& region, Age age, State extra) {
  publish(region.given_age, age);
  const State generation = age < kOldAge ? state::kYoung : state::kOld | guard_;
  set_state(region.begin, region.size(), generation | always_ | extra);
  if (age < kOldAge) return young_.push_back(region.bounds());
  old_.fetch_add(region.size(), kRelaxed);
}

void Regions::relabel(Region& region, Age age) {
  if (region.old()) old_.fetch_sub(region.size(), kRelaxed);
  label(region, age);
}

void Regions::promote_young() {
  for (const RegionBounds& it : young_)
    set_state(it.begin, it.size(), state::kOld | guard_ | always_);
  young_.clear();
  old_.store(used_.load(kRelaxed), kRelaxed);
}

void Regions::make_all_young() {
  for (std::size_t i = 0; i < reached().size(); ++i) {
    if (is_free(i) || !regions_[i].heads(state::kOld) || regions_[i].humongous) continue;
    publish(regions_[i].taken_after, markings());
    relabel(regions_[i], 0);
  }
}

void Regions::change_old(State add, State remove) {
  change_states(begin_of(0), begin_of(reached().size()), state::kOld, add, remove);
  guard_ = ((guard_ & ~remove) | add) & state::kGuarded;
}

void Regions::set_guarded(bool guarded) {
  const std::scoped_lock guard{lock_};
  if (guarded != (guard_ != 0)) change_old(guarded ? state::kGuarded : 0, state::kGuarded);
}

void Regions::take_snapshot() {
  markings_.fetch_add(1, kRelaxed);
  change_old(state::kSnapshot | state::kGuarded);
}

void Regions::release(const BoundsList& regions, State state) {
  const std::scoped_lock guard{lock_};
  Words young = 0;
  Words old = 0;
  Words wasted = 0;
  for (const RegionBounds& region : regions) {
    if ((region.state() & state) == 0) continue;
    ((region.state() & state::kYoung) != 0 ? young : old) += region.size();
    wasted += region.wasted;
    make_free({region.begin, region.end});
  }
  used_.fetch_sub(young + old, kRelaxed);
  old_.fetch_sub(old, kRelaxed);
  wasted_.fetch_sub(wasted, kRelaxed);
}

void Regions::make_free(Range words) {
  if (poison_) std::fill(address_of(words.begin), address_of(words.end), kPoison);
  set_state(static_cast<Offset>(words.begin), words.size(), 0);
  set_usable(words, false);
  lowest_free_ = std::min(lowest_free_, (words.begin - reservation_.begin()) >> shift_);
}

std::unique_lock<Lock> Regions::seize_all() {
  std::unique_lock guard{lock_};
  committed_.await_discard();
  set_usable({begin_of(0), begin_of(reached().size())}, true);
  for (std::atomic<Words>* count : {&used_, &old_, &wasted_}) count->store(0, kRelaxed);
  return guard;
}

void Regions::assign_old(Region& region, bool humongous, Words used) {
  occupy(region, humongous, used, used);
  label(region, kOldAge);
}

void Regions::free_from(std::size_t first) {
  for (std::size_t i = first; i < reached().size(); ++i) {
    if (!is_free(i)) make_free({begin_of(i), begin_of(i + 1)});
  }
  set_usable({begin_of(first), begin_of(reached().size())}, false);
}

HeapUsage Regions::usage() const {
  const Bytes old = bytes_in(old_.load(kRelaxed));
  const Bytes in_holes = holes();
  return {size() - free() - old, old - in_holes, committed_.size(), in_holes};
}

}  // namespace heapling::core
