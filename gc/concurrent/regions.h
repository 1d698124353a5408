// regions.h: the regions of one heap, by generation, and the free set.
//
// Invariant "accounting":  free + young + old + holes = all regions.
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
#include "heapling/support/platform/committed_memory.h"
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
  // Of regions that are joined, the one that stands for them all.
  Region& of(Offset offset) {
    Region* region = &regions_[(offset - reservation_.begin()) >> shift_];
    return *(region - region->place);
  }
  Words region_words() const { return Words{1} << shift_; }
  Bytes size_of(std::size_t regions) const { return bytes_in(region_words() * regions); }
  Bytes size() const { return size_of(regions_.size()); }
  std::size_t regions_for(Words words) const { return (words + region_words() - 1) >> shift_; }
  // A larger object is too big to fit in a region; or to be worth copying, and fills over half.
  Words largest_regular() const {
    return std::clamp(words_in(256_KiB), region_words() / 2, region_words());
  }

  // Adjacent regions, joined into one of `size` words or more. Null if there is no room.
  Region* take(Age age, Taker taker, Words size = 1, Region::Use use = Region::Use::kObjects);
  // Any thread may say that holes have been handed out.
  void take_holes(Words size, Taker taker);

  // In a pause.
  RegionList& young() { return young_; }
  RegionList& old() { return old_; }
  // The regions have left their list. These two put them in their new one.
  void release(const RegionList& regions);
  void relabel(Region& region, Age age);
  // All but the humongous ones. The remembered set must then be rebuilt.
  void make_all_young();
  void set_guarded(bool guarded);
  void set_reserve(Bytes size);
  void set_holes(Words size) { holes_.store(size, kRelaxed); }
  // For the compactor: holding every region, it may write anywhere, and then says what each holds.
  void seize_all();
  void assign_old(Region& region, Region::Use use, Words used);
  void free_from(std::size_t first);

  // Gives the kernel one region that has been free since before `time`, with its free neighbours.
  // Returns how much that was: 0 if there is none.
  Bytes uncommit_one(Seconds time);

  // Any thread may read the counts. They steer policy and publish nothing, so they are relaxed.
  HeapUsage usage() const;
  Bytes free() const { return size_of(free_count_.load(std::memory_order_relaxed)); }
  Bytes reserve() const { return size_of(reserve_.load(std::memory_order_relaxed)); }
  Bytes holes() const { return bytes_in(holes_.load(kRelaxed)); }
  // What humongous objects leave unused of their regions.
  Bytes wasted() const { return bytes_in(wasted_.load(kRelaxed)); }
  // These two never reset. They count holes too.
  Bytes taken() const { return bytes_in(taken_.load(kRelaxed)); }
  Bytes taken_by_mutators() const { return bytes_in(taken_by_mutators_.load(kRelaxed)); }

 private:
  Region* find_free(std::size_t count);
  void count_taken(Words size, Taker taker);
  void occupy(Region& region, Region::Use use, Words size, Words used);
  void enlist(Region& region, Age age, State extra);
  void make_free(Region& region);
  std::span<Region> parts_of(Region& region) const { return {&region, region.size() >> shift_}; }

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
  CommittedMemory committed_;
  RegionList young_;
  RegionList old_;
  std::atomic<std::size_t> free_count_{0};
  std::atomic<std::size_t> old_count_{0};
  std::atomic<std::size_t> reserve_{0};
  std::atomic<Words> holes_{0};
  std::atomic<Words> wasted_{0};
  std::atomic<Words> taken_{0};
  std::atomic<Words> taken_by_mutators_{0};
};

}  // namespace heapling::core
