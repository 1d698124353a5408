// range.h: a run of words, such as a TLAB or a gap between objects.
#pragma once

#include "heapling/heap/address_space.h"

namespace heapling::core {

struct Range {
  explicit operator bool() const { return begin != end; }
  Words size() const { return end - begin; }
  bool contains(Words place) const { return begin <= place && place < end; }

  Words begin = 0;
  Words end = 0;
};

}  // namespace heapling::core
