// holes.h: reuses the dead memory between the live objects of old regions.
//
// Evacuation can free only what it has room to copy, and must then visit every live object again.
// Holes need neither, so most major cycles only mark (Blackburn and McKinley, 2008).
//
//   the last marking's bits   1111 000000 111111111 0000 11111
//   an old region            |live| hole |live|live|hole|live |
//
// Sweeping is lazy. A thread that needs memory takes the next granule of a listed region, and moves
// its holes to a free list of its own. The next marking has a bitmap of its own, so this goes on
// until that marking's holes take over.
//
// Invariant "dead holes": no reachable object lies in a hole, and no hole is listed twice.
//   - Holes are listed only after the weak handles are cleared. Otherwise a handle to a dead object
//     would name the new one at its address.
//   - A hole that is handed out during marking is marked at once. Otherwise the objects made in it
//     would look dead.
//   - The pause that lists new holes empties every free list. The new holes include those.
//   - No region of the collection set is listed.
//
// Checked by the verifier.
#pragma once

#include <array>

#include "heapling/gc/concurrent/free_list.h"
#include "heapling/gc/concurrent/marker.h"
#include "heapling/gc/concurrent/shared_bump_allocator.h"

namespace heapling::core {

class Holes {
 public:
  Holes(Regions& regions, Marker& marker, Scheduler& scheduler, Observer* observer)
      : regions_(regions), marker_(marker), observer_(observer), lock_(scheduler) {}

  // For a thread that leaves or sleeps: its holes go to the next thread that sweeps.
  void hand_on(FreeLists& lists);
  // Empties the lists. The next marking will find their holes again.
  void forget(FreeLists& lists) { marked_.fetch_add(std::exchange(lists, {}).marked, kRelaxed); }
  // After marking: these regions are to be swept, from the last to the first.
  void choose(const RegionList& regions);
  // In the pause after that, with every free list forgotten: lists them. Returns how much of what
  // was marked was holes that were handed out.
  Bytes list();

  // From `least` to `most` words of the same age as `fresh` gives: a hole if there is one, or else
  // from `fresh`. Nothing if the heap has no room.
  Range allocate(FreeLists& lists, SharedBumpAllocator& fresh, Words least, Words most);
  // Takes back the unused end of such a range.
  void give_back(FreeLists& lists, SharedBumpAllocator& fresh, Range unused);

  // What has gone to fresh regions because it fitted no hole. It only steers, so relaxed.
  void count_too_large(Words size) { too_large_.fetch_add(size, kRelaxed); }
  Bytes take_too_large() { return bytes_in(too_large_.exchange(0, kRelaxed)); }

  // Visits the holes that begin in this part of a region.
  static void for_each_hole(const MarkBitmap& marks, const Region& region, Range part, auto visit) {
    const auto end = static_cast<Offset>(part.end);
    auto at = static_cast<Offset>(part.begin);
    if (at != region.begin) at = marks.next_marked(at - 1, end);
    while ((at = marks.next_unmarked(at, end)) < end) {
      const Offset hole_end = marks.next_marked(at, region.end);
      visit(Range{std::exchange(at, hole_end), hole_end});
    }
  }

 private:
  friend class ConcurrentVerifier;

  struct ToSweep {
    RegionList regions;
    Words swept = 0;  // of the last
  };

  bool sweep(FreeList& list, const SharedBumpAllocator& like, Words& found);

  Regions& regions_;
  Marker& marker_;
  Observer* observer_;
  Lock lock_;
  std::array<ToSweep, kAges - kOldAge> to_sweep_;
  std::array<ToSweep, kAges - kOldAge> chosen_;
  Words chosen_size_ = 0;
  NativeVector<FreeList> handed_on_;
  std::atomic<Words> too_large_{0};
  std::atomic<Words> marked_{0};  // read in a pause, so relaxed
};

}  // namespace heapling::core
