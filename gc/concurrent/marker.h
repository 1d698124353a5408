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

  // In a pause, with every region old: puts them all in the snapshot.
  void start();
  // Logs an object: it will be marked and scanned, if it is in the snapshot.
  static void shade(Object object, Tracer& tracer) {
    if ((object.state() & state::kSnapshot) != 0) tracer.marking.push_back(Work::of(object));
  }
  // Drops what is marked already from a mutator's log.
  void filter(Packet& log) const;
  // Does one batch from the tracer's stack.
  void trace(Tracer& tracer);
  // For a hole that is handed out, and for the part of it that comes back unused. Returns how many
  // words that was, if they lie in the snapshot.
  Words count_as(bool live, Range hole);
  // Once marking has ended, for each region of the snapshot.
  void count_live(Region& region) const;
  Words marked_in(const Region& region) const;
  // In a pause, once weak handles are cleared: frees the regions in which nothing was marked, and
  // makes these marks the last_marks(). Returns the bytes that were marked.
  Bytes finish();
  // After that, each of these stale ranges needs clear_marks() before the next start().
  std::size_t stale() const { return stale_.size(); }
  void clear_marks(std::size_t nth) { marks().clear(stale_[nth]); }

  // White, in the tricolour terms: dead, if marking has ended.
  bool is_unmarked(Object object) const {
    return (object.state() & state::kSnapshot) != 0 && !marks().is_marked(object);
  }
  MarkBitmap& marks() const { return bitmaps_[finished_.load(kRelaxed) % 2]; }
  const MarkBitmap& last_marks() const { return bitmaps_[~finished_.load(kRelaxed) % 2]; }
  const RegionList& snapshot() const { return snapshot_; }
  // Counts markings. Like the snapshot it changes only in a pause.
  std::uint64_t epoch() const { return epoch_; }

 private:
  std::ptrdiff_t scan_from(Object first, MarkBitmap& bitmap, Packet& stack, FarTargets& far);
  Range blacken(Object object, Header header);

  Regions& regions_;
  Scheduler& scheduler_;
  Observer* observer_;
  mutable std::array<MarkBitmap, 2> bitmaps_{MarkBitmap{regions_.reservation()},
                                             MarkBitmap{regions_.reservation()}};
  std::atomic<unsigned> finished_{0};  // changes in a pause; a survey may be wrong, so relaxed
  RegionList snapshot_;
  std::vector<Range> in_last_bitmap_;
  std::vector<Range> stale_;
  std::uint64_t epoch_ = 0;
};

}  // namespace heapling::core
