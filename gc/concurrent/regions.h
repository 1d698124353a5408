// regions.h: the regions of one heap, by generation, and the free set.
//
// Invariant "accounting":  free + young + old = all regions.
//
// Mutators leave the last free regions, the reserve, to the collector. It needs room to copy into
// before it can free anything.
//
// Any thread may take a region. Regions are relabelled and released only in pauses that no
// evacuation runs across, which is why those calls and the lists need no lock against takers.
#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

#include "heapling/gc/concurrent/region.h"
#include "heapling/support/events/statistics.h"
#include "heapling/support/platform/scheduler.h"
#include "heapling/support/settings/settings.h"

namespace heapling::core {

using RegionList = std::vector<Region*>;

// A pause finds the regions' records cold. Asking for them all first makes the misses overlap.
inline const RegionList& prefetched(const RegionList& regions) {
  for (const Region* region : regions) __builtin_prefetch(region, 1);
  return regions;
}

enum class Taker : std::uint8_t { kMutator, kCollector };

class Regions {
 public:
  static constexpr std::byte kPoison{0xDB};

  Regions(const Settings& settings, Scheduler& scheduler);

  const Reservation& reservation() const { return reservation_; }
  std::span<Region> all() { return regions_; }
  Region& of(Offset offset) { return regions_[(offset - reservation_.begin()) >> shift_]; }
  // For a humongous object, the region that stands for all of its.
  Region& first_part_of(Offset offset) {
    Region* region = &of(offset);
    while (region->use == Region::Use::kContinuation) --region;
    return *region;
  }
  Words region_words() const { return Words{1} << shift_; }
  Bytes size_of(std::size_t regions) const { return bytes_in(region_words() * regions); }
  std::size_t regions_for(Words words) const { return (words + region_words() - 1) >> shift_; }
  // A larger object is humongous: too big to fit in a region; or to be worth copying, and wasting
  // under half of a region alone.
  Words largest_regular() const {
    return std::clamp(words_in(256_KiB), region_words() / 2, region_words());
  }

  // Both give null if there is no room.
  Region* take(Age age, Taker taker);
  Region* take_humongous(Words words, Age age);

  // In a pause.
  RegionList& young() { return young_; }
  RegionList& old() { return old_; }
  // The regions have left their list. These two put them in their new one.
  void release(const RegionList& regions);
  void relabel(Region& region, Age age);
  void set_guarded(bool guarded);
  void set_reserve(Bytes size);
  // For the compactor: holding every region, it may write anywhere, and then says what each holds.
  void seize_all();
  void assign_old(Region& region, Region::Use use, Words used);
  void free_from(std::size_t first);

  // Gives the kernel one region that has been free since before `time`, with any that shares its
  // page. Returns how much that was: 0 if there is none.
  Bytes uncommit_one(Seconds time);

  // Any thread may read the counts. They steer policy and publish nothing, so they are relaxed.
  HeapUsage usage() const;
  Bytes free() const { return size_of(free_count_.load(std::memory_order_relaxed)); }
  Bytes reserve() const { return size_of(reserve_.load(std::memory_order_relaxed)); }
  Bytes available() const { return free() - reserve(); }
  // These two never reset.
  Bytes taken() const { return size_of(taken_.load(std::memory_order_relaxed)); }
  Bytes taken_by_mutators() const {
    return size_of(taken_by_mutators_.load(std::memory_order_relaxed));
  }

 private:
  bool may_take(std::size_t count, Taker taker);
  void occupy(Region& region, Region::Use use, Words used);
  void enlist(Region& region, Age age, State extra);
  void make_free(Region& region);
  std::span<Region> parts_of(Region& region) const;
  std::span<Region> page_of(const Region& region);

  Scheduler& scheduler_;
  Reservation reservation_;
  unsigned shift_;
  bool poison_;
  State always_;  // what every region in use has in its state
  bool guarded_ = false;
  std::vector<Region> regions_;

  Lock lock_;
  RegionList free_;  // the most recently freed last, since it is the likeliest to be in cache
  std::size_t uncommitted_ = 0;  // none of free_'s first so many has memory to give back
  RegionList young_;
  RegionList old_;
  std::atomic<std::size_t> free_count_{0};
  std::atomic<std::size_t> old_count_{0};
  std::atomic<std::size_t> committed_count_{0};
  std::atomic<std::size_t> reserve_{0};
  std::atomic<std::size_t> taken_{0};
  std::atomic<std::size_t> taken_by_mutators_{0};
};

}  // namespace heapling::core
