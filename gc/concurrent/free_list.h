// free_list.h: one thread's holes, by size.
//
// Bumping through holes in order of address would throw away each one that is too small for the
// next object. Here an object gets the smallest hole that fits, and the others wait their turn.
//
// A hole is a filler, and its second word holds the address of the next hole of its size class.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "heapling/heap/object.h"
#include "heapling/heap/range.h"

namespace heapling::core {

class FreeList {
 public:
  static constexpr Words kSmallest = 2;

  // Makes it a filler, and lists it unless it is too small.
  void add(Range hole) {
    fill(hole.begin, hole.end);
    if (hole.size() < kSmallest) return;
    const Object filler{static_cast<Offset>(hole.begin)};
    const unsigned size_class = class_of(hole.size());
    next(filler) = std::exchange(first_[size_class], filler);
    in_use_ |= std::uint64_t{1} << size_class;
  }

  // From `least` to `most` words, or nothing.
  Range take(Words least, Words most) {
    for (std::uint64_t classes = in_use_ & ~std::uint64_t{0} << class_of(least); classes != 0;
         classes &= classes - 1) {
      const int size_class = std::countr_zero(classes);
      Object* link = &first_[size_class];
      // Sizes within a class are close, so only the last is worth a search, and only a short one.
      int tries = size_class == kLast ? 32 : 0;
      while (tries-- != 0 && next(*link) && link->words() < least) link = &next(*link);
      const Object filler = *link;
      const Words size = filler.words();
      if (size < least) continue;
      *link = next(filler);
      if (!first_[size_class]) in_use_ ^= std::uint64_t{1} << size_class;
      const Range taken{filler.offset, filler.offset + std::min(size, most)};
      add({taken.end, filler.offset + size});
      return taken;
    }
    return {};
  }

  bool empty() const { return in_use_ == 0; }
  void for_each(auto visit) const {
    for (Object filler : first_) {
      while (filler) {
        const Range hole{filler.offset, filler.offset + filler.words()};
        filler = next(filler);
        visit(hole);
      }
    }
  }

 private:
  static constexpr int kLast = 63;

  // One class for each size up to 16 words, and then eight each time that the size doubles.
  static unsigned class_of(Words size) {
    const unsigned shift = std::bit_width(size >> 4U);
    return std::min<Words>((8 * shift) + (size >> shift), kLast);
  }
  static Object& next(Object filler) { return *reinterpret_cast<Object*>(filler.payload()); }

  std::uint64_t in_use_ = 0;  // a bit for each class that has a hole
  std::array<Object, kLast + 1> first_{};
};

}  // namespace heapling::core
