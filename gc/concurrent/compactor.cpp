#include "heapling/gc/concurrent/compactor.h"

#include <cstring>
#include <utility>

#include "heapling/heap/offset_table.h"

namespace heapling::core {
namespace {

constexpr Words kBlockWords = OffsetTable::kBlockWords;

class Compactor {
 public:
  Compactor(Regions& regions, const MarkBitmap& bitmap)
      : regions_(regions),
        bitmap_(bitmap),
        table_(regions.reservation().begin(), regions.reservation().size()) {
    for (Region& region : regions.reached()) {
      if (region.heads(state::kOld)) sources_.push_back(&region);
    }
  }

  void plan() {
    for (const Region* region : sources_) {
      if (region->humongous) {
        const Words size = region->used_end() - region->begin;
        table_.add({region->begin}, {open(true, size).region->begin});
        continue;
      }
      for (Words at = region->begin; at < region->used_end();) {
        const Range block{at, (at | (kBlockWords - 1)) + 1};
        Words total = 0;
        at = for_each_live(block, [&](Object /*object*/, Words size) { total += size; });
        if (total == 0) continue;
        Offset next = place(total, block.begin);
        for_each_live(block, [&](Object object, Words size) {
          table_.add(object, {std::exchange(next, static_cast<Offset>(next + size))});
        });
      }
    }
  }

  void update_references(Roots& roots) {
    const auto update = [&](auto slot) {
      if (const Object target = slot.target()) slot.store(slot.encode(table_.new_place(target)));
    };
    roots.for_each_strong(update);
    roots.weaks.for_each([&](std::uint32_t& handle) { update(ReferenceSlot{&handle}); });
    for_each_live([&](Object object, Words /*size*/) { for_each_slot(object, update); });
  }

  Bytes slide(Observer* observer) {
    Words moved = 0;
    for_each_live([&](Object object, Words size) {
      const Object place = table_.new_place(object);
      if (place == object) return;
      std::memmove(place.address(), object.address(), bytes_in(size).count);
      if (observer != nullptr) {
        observer->copying(size);
        observer->slid(object, place);
      }
      moved += size;
    });
    return bytes_in(moved);
  }

  void relabel() {
    for (const Filled& filled : filled_) {
      regions_.assign_old(*filled.region, filled.humongous, filled.used);
    }
    regions_.free_from(next_region_);
  }

 private:
  struct Filled {
    Region* region;
    bool humongous;
    Words used;
  };

  // A block's objects stay together. If they do not fit, they begin a new region. But the next
  // region is joined to this one if that would waste much, or would move them up from `source`.
  Offset place(Words size, Words source) {
    if (!current_ || room() < size) {
      const Words next = regions_.reservation().begin() + (next_region_ * regions_.region_words());
      if (current_ == filled_.size() - 1 && (8 * room() > filled_.back().used || next > source)) {
        next_region_ += regions_.regions_for(size - room());
      } else {
        current_ = filled_.size();
        return open(false, size).region->begin;
      }
    }
    Filled& filled = filled_[current_.value()];
    return static_cast<Offset>(filled.region->begin +
                               std::exchange(filled.used, filled.used + size));
  }
  Words room() const { return -filled_[current_.value()].used % regions_.region_words(); }

  const Filled& open(bool humongous, Words used) {
    filled_.push_back({&regions_.all()[next_region_], humongous, used});
    next_region_ += regions_.regions_for(used);
    return filled_.back();
  }

  // Those that start in the range. Returns where to go on from.
  Offset for_each_live(Range range, auto visit) const {
    const auto end = static_cast<Offset>(range.end);
    auto at = static_cast<Offset>(range.begin);
    while (at < end && (at = bitmap_.next_marked(at, end)) < end) {
      const Words size = Object{at}.header().words();
      visit(Object{std::exchange(at, static_cast<Offset>(at + size))}, size);
    }
    return at;
  }

  void for_each_live(auto visit) const {
    for (const Region* region : sources_) for_each_live({region->begin, region->used_end()}, visit);
  }

  RegionList sources_;
  Regions& regions_;
  const MarkBitmap& bitmap_;
  OffsetTable table_;
  std::vector<Filled> filled_;
  std::optional<std::size_t> current_;  // the entry that small objects are going into
  std::size_t next_region_ = 0;
};

}  // namespace

Bytes compact(Regions& regions, const MarkBitmap& bitmap, Roots& roots, Observer* observer) {
  Compactor compactor{regions, bitmap};
  compactor.plan();
  compactor.update_references(roots);
  const std::unique_lock seized = regions.seize_all();
  const Bytes moved = compactor.slide(observer);
  compactor.relabel();
  return moved;
}

}  // namespace heapling::core
