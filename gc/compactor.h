// compactor.h: the sliding compaction of a full collection, which needs no free memory.
//
// Invariant "slide": no object moves up, so moving them in address order overwrites only what has
// already moved or is dead.
//
// New addresses come from the bitmap and a table with one entry per 512-byte block, as in the
// Compressor (Kermany and Petrank, 2006): an object goes to its block's destination, plus the live
// words before it in that block. Headers stay as they are.
#pragma once

#include "heapling/gc/history.h"
#include "heapling/gc/roots.h"
#include "heapling/heap/mark_bitmap.h"
#include "heapling/heap/regions.h"

namespace heapling::core {

// In a pause, after marking with every region in `marked`. Leaves the bitmap clean. Returns how
// much it moved.
Bytes compact(RegionList marked, Regions& regions, MarkBitmap& bitmap, Roots& roots,
              History* history);

}  // namespace heapling::core
