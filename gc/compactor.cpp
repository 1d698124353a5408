#include "heapling/gc/compactor.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace heapling::core {
namespace {

constexpr Words kBlockWords = MarkBitmap::kBlockWords;

class Compactor {
 public:
  Compactor(RegionList marked, Regions& regions, MarkBitmap& bitmap)
      : sources_(std::move(marked)),
        regions_(regions),
        bitmap_(bitmap),
        table_(regions.reservation().size() / kBlockWords * sizeof(Offset)) {
    std::ranges::sort(sources_);
  }

  void plan() {
    for (const Region* region : sources_) {
      if (region->humongous()) {
        const Words size = region->used_end() - region->begin;
        destination(region->begin) = open(Region::Use::kHumongous, size).region->begin;
        continue;
      }
      for (Offset block = region->begin; block < region->used_end(); block += kBlockWords) {
        if (const Words size = spread_marks(block); size != 0) destination(block) = place(size);
      }
    }
  }

  void update_references(Roots& roots) {
    const auto update = [&](auto slot) {
      if (const Object target = slot.target()) slot.store(slot.encode(new_place(target)));
    };
    roots.for_each_strong([&](auto slot, RootStack* /*stack*/) { update(slot); });
    roots.weaks.for_each([&](std::uint32_t& handle) { update(ReferenceSlot{&handle}); });
    for_each_live([&](Object object, Words /*size*/) { for_each_slot(object, update); });
  }

  Bytes slide(History* history) {
    Words moved = 0;
    regions_.seize_all();
    for_each_live([&](Object object, Words size) {
      const Object place = new_place(object);
      if (place == object) return;
      std::memmove(place.address(), object.address(), bytes_in(size).count);
      if (history != nullptr) history->moved(object, place);
      moved += size;
    });
    return bytes_in(moved);
  }

  void relabel() {
    for (const Region* region : sources_) bitmap_.clear(region->begin, regions_.region_words());
    for (const Filled& filled : filled_) {
      regions_.assign_old(*filled.region, filled.use, filled.used);
    }
    regions_.free_from(next_region_);
  }

 private:
  struct Filled {
    Region* region;
    Region::Use use;
    Words used;
  };

  // Marks every word, within the block, of the objects that start in it. Returns their whole size.
  Words spread_marks(Offset block) {
    std::uint64_t& bits = *bitmap_.block_of(block);
    Words total = 0;
    for (std::uint64_t starts = bits; starts != 0; starts &= starts - 1) {
      const unsigned first = std::countr_zero(starts);
      const Words size = Object{block + first}.header().words();
      bits |= ~std::uint64_t{0} >> (kBlockWords - std::min(size, kBlockWords)) << first;
      total += size;
    }
    return total;
  }

  // A block's objects stay together, since no object may straddle two regions.
  Offset place(Words size) {
    if (!current_ || filled_[*current_].used + size > regions_.region_words()) {
      current_ = filled_.size();
      open(Region::Use::kObjects, 0);
    }
    Filled& filled = filled_[*current_];
    return static_cast<Offset>(filled.region->begin +
                               std::exchange(filled.used, filled.used + size));
  }

  const Filled& open(Region::Use use, Words used) {
    filled_.push_back({.region = &regions_.all()[next_region_], .use = use, .used = used});
    next_region_ += std::max<std::size_t>(1, regions_.regions_for(used));
    return filled_.back();
  }

  Offset& destination(Offset offset) const {
    return table_.as<Offset>()[(offset - regions_.reservation().begin()) / kBlockWords];
  }

  Object new_place(Object object) const {
    const std::uint64_t before =
        *bitmap_.block_of(object.offset) & (MarkBitmap::bit(object.offset) - 1);
    return {destination(object.offset) + static_cast<Offset>(std::popcount(before))};
  }

  template <class Visitor>
  void for_each_live(Visitor visit) const {
    for (const Region* region : sources_) {
      const Offset end = region->used_end();
      for (Offset at = bitmap_.next_marked(region->begin, end); at < end;) {
        const Words size = Object{at}.header().words();
        visit(Object{at}, size);
        at = bitmap_.next_marked(static_cast<Offset>(at + size), end);
      }
    }
  }

  RegionList sources_;
  Regions& regions_;
  MarkBitmap& bitmap_;
  Mapping table_;
  std::vector<Filled> filled_;
  std::optional<std::size_t> current_;  // the entry that small objects are going into
  std::size_t next_region_ = 0;
};

}  // namespace

Bytes compact(RegionList marked, Regions& regions, MarkBitmap& bitmap, Roots& roots,
              History* history) {
  Compactor compactor{std::move(marked), regions, bitmap};
  compactor.plan();
  compactor.update_references(roots);
  const Bytes moved = compactor.slide(history);
  compactor.relabel();
  return moved;
}

}  // namespace heapling::core
