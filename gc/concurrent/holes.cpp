#include "heapling/gc/concurrent/holes.h"

namespace heapling::core {

void Holes::choose(const RegionList& regions) {
  for (Region* region : regions) {
    chosen_.at(region->age() - kOldAge).regions.push_back(region);
    // A spine's holes serve no other object, so they do not count as available.
    if (region->age() == kOldAge) region->holes = region->size() - region->live.load(kRelaxed);
    chosen_size_ += region->holes;
  }
}

Bytes Holes::list() {
  for (Region* region : marker_.changed()) {
    const Words now = region->holes != 0 ? region->size() - region->live.load(kRelaxed) : 0;
    chosen_size_ += now - std::exchange(region->holes, now);
  }
  to_sweep_.swap(chosen_);
  for (auto& [listed, swept] : chosen_) listed.resize(swept = 0);
  handed_on_.clear();
  regions_.set_holes(std::exchange(chosen_size_, 0));
  return bytes_in(marked_.exchange(0, kRelaxed));
}

Range Holes::allocate(FreeLists& lists, SharedBumpAllocator& fresh, Words least, Words most) {
  if (fresh.age() < kOldAge) return fresh.allocate(least, most);
  FreeList& list = lists.of(fresh.age());
  for (Words found = 0;;) {
    if (const Range hole = list.take(least, most)) {
      lists.marked += marker_.mark_hole(hole);
      return hole;
    }
    // One large object should not have the whole heap swept, even if it has nowhere else to go.
    if (const Range range = found >= kGranuleWords ? fresh.allocate(least, least) : Range{}) {
      count_too_large(least);
      return range;
    }
    if (found >= 16 * kGranuleWords || !sweep(list, fresh, found))
      return fresh.allocate(least, most);
  }
}

void Holes::give_back(FreeLists& lists, SharedBumpAllocator& fresh, Range unused) {
  if (!unused) return;
  const Region& region = regions_.of(unused.begin);
  if (!regions_.is_marked(region)) return fresh.give_back(unused);
  if (unused.size() >= FreeList::kSmallest) lists.marked -= marker_.unmark_hole(unused);
  lists.of(region.age()).add(unused);
}

void Holes::hand_on(FreeLists& lists) {
  const std::scoped_lock guard{lock_};
  if (!lists.of(kOldAge).empty()) handed_on_.push_back(lists.of(kOldAge));
  forget(lists);
}

// Adds the holes that begin in the next granule. Returns false if none was left to sweep.
bool Holes::sweep(FreeList& list, const SharedBumpAllocator& like, Words& found) {
  const bool ordinary = like.age() == kOldAge;
  std::unique_lock guard{lock_};
  if (ordinary && !handed_on_.empty()) {
    handed_on_.back().for_each([&](Range hole) { list.add(hole); });
    handed_on_.pop_back();
    return true;
  }
  auto& [listed, swept] = to_sweep_[like.age() - kOldAge];
  if (listed.empty()) return false;
  Region& region = *listed.back();
  const Range part{region.begin + swept, region.begin + swept + kGranuleWords};
  swept = (swept + kGranuleWords) % region.size();
  if (swept == 0) listed.pop_back();
  guard.unlock();

  Words size = 0;
  for_each_hole(marker_.last_marks(), region, part, [&](Range hole) {
    // The last one may reach beyond the region's top.
    if (hole.end == region.end) region.top.store(region.end, kRelaxed);
    if (observer_ != nullptr) observer_->freed(hole);
    list.add(hole);
    size += hole.size();
  });
  if (ordinary) regions_.take_holes(size, like.taker());
  found += size;
  return true;
}

}  // namespace heapling::core
