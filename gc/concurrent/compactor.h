// compactor.h: the sliding compaction of a full collection, which needs no free memory.
//
// No object moves up, so moving them in address order overwrites only what has already moved or is
// dead. It is gc/mark_compact.cpp's algorithm, but for one thing: an object may straddle two
// regions only if they are joined.
#pragma once

#include "heapling/gc/concurrent/regions.h"
#include "heapling/heap/mark_bitmap.h"
#include "heapling/threads/observer.h"
#include "heapling/threads/roots.h"

namespace heapling::core {

// In a pause, after marking every region. Returns how much it moved.
Bytes compact(Regions& regions, const MarkBitmap& bitmap, Roots& roots, Observer* observer);

}  // namespace heapling::core
