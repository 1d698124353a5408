// marker.h: concurrent snapshot-at-the-beginning marking (Yuasa, 1990).
//
// Invariant "snapshot": whatever was reachable at Init Mark is marked by Final Mark. Whatever is
// allocated or copied in between counts as live anyway: it lies outside the snapshot, or in a hole
// that was marked as it was handed out (holes.h).
//
// Only old regions are in the snapshot, and a young cycle moves none of them. So young cycles run
// in the middle of marking without disturbing anything that the marker's stacks point to.
//
// Checked by the verifier at Final Mark.
#pragma once

#include <cstdint>

#include "heapling/gc/concurrent/regions.h"
#include "heapling/gc/concurrent/work.h"
#include "heapling/heap/mark_bitmap.h"
#include "heapling/threads/observer.h"

namespace heapling::core {

class FarTargets;

class Marker {
 public:
  Marker(Regions& regions, Scheduler& scheduler, Observer* observer)
      : regions_(regions), scheduler_(scheduler), observer_(observer) {}

  // Logs an object: it will be marked and scanned, if it is in the snapshot.
  static void shade(Object object, auto& stack) {
    if ((object.state() & state::kSnapshot) != 0) stack.push_back(Work::of(object));
  }
  // For a mutator's log, before it is handed on: drops what is marked, and marks the rest. So no
  // object waits in the queue twice.
  void make_grey(Packet& log);
  // Does one batch from the tracer's stack.
  void trace(Tracer& tracer);
  // For a hole that is handed out, and for the part of it that comes back unused. Each returns how
  // many words that was, if they lie in the snapshot.
  Words mark_hole(Range hole) { return change_hole(hole, &MarkBitmap::mark_words, hole.size()); }
  Words unmark_hole(Range it) { return change_hole(it, &MarkBitmap::unmark_words, -it.size()); }

  // Once marking has ended, for each region of the snapshot.
  void count_live(Region& region);
  Words marked_in(const Region& region) const;
  // The regions whose holes have been used since they were counted.
  const RegionList& changed() const { return changed_; }
  // In a pause, once weak handles are cleared: frees the regions in which nothing was marked, and
  // makes these marks the last_marks(). Returns the bytes that were marked.
  Bytes finish();
  // After that, each of these stale regions needs clear_marks() before the next snapshot.
  std::size_t stale() const { return stale_.size(); }
  void clear_marks(std::size_t nth);

  // White, in the tricolour terms: dead, if marking has ended.
  bool is_unmarked(Object object) const {
    return (object.state() & state::kSnapshot) != 0 && !marks().is_marked(object);
  }
  MarkBitmap& marks() const { return bitmaps_[finished_.load(kRelaxed) % 2]; }
  const MarkBitmap& last_marks() const { return bitmaps_[~finished_.load(kRelaxed) % 2]; }
  std::uint64_t epoch() const { return regions_.markings(); }

 private:
  std::ptrdiff_t scan_from(Object first, MarkBitmap& bitmap, Packet& stack, FarTargets& far);
  Words change_hole(Range hole, void (MarkBitmap::*change)(Range), Words growth);
  // It keeps a region's count in step with its marks, and is never held across a switch point.
  std::mutex& mutex_of(const Region& region) { return mutexes_[region.begin % mutexes_.size()]; }
  Range blacken(Object object, Header header);

  Regions& regions_;
  Scheduler& scheduler_;
  Observer* observer_;
  mutable std::array<MarkBitmap, 2> bitmaps_{MarkBitmap{regions_.reservation()},
                                             MarkBitmap{regions_.reservation()}};
  std::atomic<unsigned> finished_{0};  // changes in a pause; a survey may be wrong, so relaxed
  std::array<std::mutex, 61> mutexes_;
  Lock lock_{scheduler_};  // for what follows
  RegionList changed_;
  BoundsList dead_;
  BoundsList with_marks_;
  BoundsList with_last_marks_;
  BoundsList stale_;
  Words live_ = 0;
};

}  // namespace heapling::core
