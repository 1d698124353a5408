// sparse_marks.h: a mark bitmap that knows which pieces of the heap have marks.
//
// Without that, a collection in a large and nearly empty heap would spend its time on the bitmap.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "heapling/heap/mark_bitmap.h"

namespace heapling::core {

class SparseMarks {
 public:
  explicit SparseMarks(const Reservation& heap)
      : heap_{heap.begin(), heap.begin() + heap.size()},
        bitmap_(heap),
        has_marks_(heap_.end / kPiece + 1) {}

  // Returns whether it was unmarked.
  bool mark(Object object) {
    if (!bitmap_.mark_alone(object)) return false;
    has_marks_[object.offset / kPiece] = 1;
    return true;
  }
  bool is_marked(Object object) const { return bitmap_.is_marked(object); }

  // The first mark in [from, end), or `end`.
  Offset next_marked(Offset from, Offset end) const {
    for (Offset next = 0; from < end; from = next) {
      next = static_cast<Offset>(std::min<Words>((from | (kPiece - 1)) + 1, end));
      if (has_marks_[from / kPiece] == 0) continue;
      if (const Offset found = bitmap_.next_marked(from, next); found != next) return found;
    }
    return end;
  }

  void clear() {
    for (Words at = heap_.begin; at < heap_.end; at += kPiece) {
      if (std::exchange(has_marks_[at / kPiece], 0) == 0) continue;
      bitmap_.clear({at, std::min(at + kPiece, heap_.end)});
    }
  }

 private:
  static constexpr Words kPiece = words_in(256_KiB);

  Range heap_;
  MarkBitmap bitmap_;
  std::vector<std::uint8_t> has_marks_;
};

}  // namespace heapling::core
