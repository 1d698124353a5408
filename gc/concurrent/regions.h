// regions.h: the regions of one heap, by generation, and the free set.
//
// Invariant "accounting":  free + young + old + holes = all regions.
//
// The state table says which regions are free, young and old. So a pause changes thousands of them
// by filling in that table, and does not visit their records.
//
// Mutators leave the last free regions, the reserve, to the collector. It needs room to copy into
// before it can free anything.
//
// Any thread may take a region. Regions are relabelled and released only in pauses that no
// evacuation runs across, which is why those calls and the list need no lock against takers.
#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

#include "heapling/gc/concurrent/region.h"
#include "heapling/heap/range.h"
#include "heapling/support/events/statistics.h"
#include "heapling/support/platform/committed_memory.h"
#include "heapling/support/platform/scheduler.h"
#include "heapling/support/settings/settings.h"

namespace heapling::core {

using RegionList = std::vector<Region*>;
using BoundsList = std::vector<RegionBounds>;

enum class Taker : std::uint8_t { kMutator, kCollector };

class Regions {
 public:
  static constexpr std::byte kPoison{0xDB};

  Regions(const Settings& settings, Scheduler& scheduler);

  const Reservation& reservation() const { return reservation_; }
  std::span<Region> all() { return regions_; }
  // The lowest free region is taken first. These are the ones that have ever been reached.
  std::span<Region> reached() { return all().first(reached_.load(kRelaxed)); }
  Region& at(Words offset) { return regions_[(offset - reservation_.begin()) >> shift_]; }
  // For memory in use. Of regions that are joined, the one that stands for them all.
  Region& of(Words offset) { return *(&at(offset) - at(offset).place); }
  Words region_words() const { return Words{1} << shift_; }
  Bytes size_of(std::size_t regions) const { return bytes_in(region_words() * regions); }
  Bytes size() const { return size_of(regions_.size()); }
  std::size_t regions_for(Words words) const { return (words + region_words() - 1) >> shift_; }
  // A larger object may get regions of its own. It fits in no region, or is too big to be worth
  // copying and fills over half of one.
  Words largest_regular() const {
    return std::clamp(words_in(256_KiB), region_words() / 2, region_words());
  }

  // Adjacent regions, joined into one of `size` words or more. Null if there is no room.
  Region* take(Age age, Taker taker, Words size = 1, bool humongous = false);
  // Any thread may say that holes have been handed out.
  void take_holes(Words size, Taker taker);
  // Between pauses too: a guard that is up early or late only makes stores look twice.
  void set_guarded(bool guarded);

  // How many markings have begun, and whether the last of them covered this region in use.
  std::uint64_t markings() const { return markings_.load(kRelaxed); }
  bool is_marked(const Region& region) const { return region.taken_after < markings(); }

  // In a pause.
  BoundsList& young() { return young_; }
  void promote_young();
  void change_old(State add, State remove = 0);
  void take_snapshot();
  // These two are for regions that are not in young(). The first frees those still in `state`.
  void release(const BoundsList& regions, State state);
  void relabel(Region& region, Age age);
  // All but the humongous ones. The remembered set must then be rebuilt.
  void make_all_young();
  void set_reserve(Bytes size) { reserve_.store(regions_for(words_in(size)), kRelaxed); }
  void set_holes(Words size) { holes_.store(size, kRelaxed); }
  // For the compactor. With the lock it may write anywhere, and then say what each region holds.
  [[nodiscard]] std::unique_lock<Lock> seize_all();
  void assign_old(Region& region, bool humongous, Words used);
  void free_from(std::size_t first);

  // Any thread may read the counts. They steer policy and publish nothing, so they are relaxed.
  HeapUsage usage() const;
  Bytes free() const { return size() - bytes_in(used_.load(kRelaxed)); }
  Bytes reserve() const { return size_of(reserve_.load(kRelaxed)); }
  Bytes holes() const { return bytes_in(holes_.load(kRelaxed)); }
  // What humongous objects leave unused of their regions.
  Bytes wasted() const { return bytes_in(wasted_.load(kRelaxed)); }
  // These two never reset. They count holes too.
  Bytes taken() const { return bytes_in(taken_.load(kRelaxed)); }
  Bytes taken_by_mutators() const { return bytes_in(taken_by_mutators_.load(kRelaxed)); }

 private:
  friend class Committer;

  Words begin_of(std::size_t index) const { return reservation_.begin() + (index << shift_); }
  bool is_free(std::size_t index) const { return state_at(begin_of(index)) == 0; }
  Region* find_free(std::size_t count);
  void count_taken(Words size, Taker taker);
  void occupy(Region& region, bool humongous, Words size, Words used);
  void label(Region& region, Age age, State extra = 0);
  void make_free(Range words);

  Scheduler& scheduler_;
  Reservation reservation_;
  unsigned shift_;
  bool poison_;
  State always_;                            // what every region in use has in its state
  State guard_ = 0;                         // and every old one
  std::atomic<std::uint64_t> markings_{0};  // changes in a pause; a survey may be wrong, so relaxed
  std::vector<Region> regions_;

  Lock lock_;
  std::size_t lowest_free_ = 0;  // none below it is free
  CommittedMemory committed_;
  BoundsList young_;
  std::atomic<std::size_t> reached_{1};
  std::atomic<std::size_t> reserve_{0};
  std::atomic<Words> used_{0};
  std::atomic<Words> old_{0};
  std::atomic<Words> holes_{0};
  std::atomic<Words> wasted_{0};
  std::atomic<Words> taken_{0};
  std::atomic<Words> taken_by_mutators_{0};
};

}  // namespace heapling::core
