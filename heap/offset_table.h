// offset_table.h: the new address of every object in a sliding compaction.
//
// A header has no room for both a size and a new address. So, as in the Compressor (Kermany and
// Petrank, 2006), a table has one entry for each block of 64 words: where the block's first live
// object goes, and which of its words are live. An object goes there, plus the live words before
// it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "heapling/heap/object.h"
#include "heapling/support/platform/mapping.h"

namespace heapling::core {

class OffsetTable {
 public:
  static constexpr Words kBlockWords = 64;

  OffsetTable(Offset begin, Words size)
      : begin_(begin), blocks_((size / kBlockWords + 1) * sizeof(Block)) {}

  // In address order. The objects that start in one block must stay next to each other.
  void add(Object object, Object place) const {
    Block& block = block_of(object);
    if (block.live == 0) block.destination = place.offset;
    const Words size = std::min(object.header().words(), kBlockWords);
    block.live |= ~std::uint64_t{0} >> (kBlockWords - size) << object.offset % kBlockWords;
  }

  Object new_place(Object object) const {
    const Block& block = block_of(object);
    const std::uint64_t before = (std::uint64_t{1} << object.offset % kBlockWords) - 1;
    return {block.destination + static_cast<Offset>(std::popcount(block.live & before))};
  }

 private:
  struct Block {
    std::uint64_t live;
    Offset destination;
  };

  Block& block_of(Object object) const {
    return blocks_.as<Block>()[(object.offset - begin_) / kBlockWords];
  }

  Offset begin_;
  Mapping blocks_;
};

}  // namespace heapling::core
