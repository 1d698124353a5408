#include "heapling/heuristics/division.h"

#include <algorithm>

#include "heapling/heuristics/capacity.h"
#include "heapling/heuristics/reserve.h"

namespace heapling {

Division::Division(const Settings& settings, Bytes capacity)
    : settings_(settings), capacity_(capacity), most_reserve_(settings.max_size / 2) {}

Bytes Division::spare() const { return std::max(capacity_ - live_, capacity_ / 64); }

Bytes Division::spare_for_young(const HeapNow& now) const {
  return std::max(capacity_ - now.old_regions(), capacity_ / 64);
}

Bytes Division::free_regions(const HeapNow& now) const {
  return capacity_ - now.old_regions() - now.usage.young;
}

// If a share of what is allocated fits no hole, holes are of use only while the regions last.
Bytes Division::available_to_old(const HeapNow& now) const {
  const Bytes kept = now.allocating_old ? now.reserve : std::max(least_reserve_, for_young_);
  const Bytes regions = capacity_ - now.old_regions() - std::max(kept, for_copies_);
  const Bytes all = std::min(regions + now.usage.holes, capacity_ - now.usage.old);
  return too_large_ > 0 ? std::min(all, scaled(regions, 1 / too_large_)) : all;
}

Bytes Division::available(const HeapNow& now) const {
  return now.allocating_old ? available_to_old(now) : free_regions(now) - now.reserve;
}

// Any evacuation visits every live object. So it waits until half of what is needed is missing, and
// then frees that much to spare.
Bytes Division::regions_to_free(const HeapNow& now, Bytes empty, Bytes for_probe) const {
  const Bytes needed = (now.allocating_old ? for_probe : for_young_) + scaled(spare(), too_large_);
  const Bytes missing = now.old_regions() - empty + needed - capacity_;
  const Bytes tolerated = needed != Bytes{} ? needed / 2 : capacity_ / 16;
  return missing > tolerated ? missing + needed / 2 : Bytes{};
}

Bytes Division::room_for(const HeapNow& now, Bytes survivors, bool promoted, Bytes old_live) const {
  const Bytes holes = scaled(now.usage.holes, usable_holes_);
  return room_to_copy(survivors - (promoted ? holes - old_live : Bytes{}), old_live - holes,
                      settings_);
}

void Division::major_ended(const MajorOutcome& cycle, const Nursery& nursery) {
  const Bytes for_young = settings_.mode == Mode::kSingle ? Bytes{} : nursery.least_room();
  capacity_ = effective_capacity(settings_, cycle.retained,
                                 least_reserve(capacity_, settings_.tuning) + for_young);
  live_ = cycle.marked;
  usable_holes_ = cycle.failed ? 0 : std::min(usable_holes_ + (1.0 / 16), 0.5);
  // Without holes, a cycle frees only as much as it has room to copy.
  if (!settings_.reuses_holes()) for_copies_ = std::min(cycle.copied * 2, spare() / 3);
  const Bytes region = settings_.region_size;
  most_reserve_ = region * (cycle.free.count / region.count / 2);
  too_large_ = cycle.too_large > region * 2 ? share(cycle.too_large, cycle.allocated) : 0;
}

Bytes Division::plan(const HeapNow& now, Nursery& nursery, bool promoted) {
  // Once there are holes to copy into, a major cycle can make progress with no region kept back.
  least_reserve_ = settings_.reuses_holes() && live_ != Bytes{}
                       ? Bytes{}
                       : std::min(least_reserve(capacity_, settings_.tuning), most_reserve_);
  nursery.fit(capacity_, capacity_ - now.old_regions() - least_reserve_);
  for_young_ = now.allocating_old ? Bytes{} : nursery.room(spare());
  const Bytes survivors = now.allocating_old ? Bytes{} : nursery.survivors_of(nursery.plan().size);
  return std::clamp(room_for(now, survivors, promoted, {}), least_reserve_, most_reserve_);
}

}  // namespace heapling
