// thinned.h: a series in time that stays small however long it runs.
//
// Once there are too many items, time is cut into equal slots and only the heaviest item of each is
// kept. So the heaviest of all is never dropped.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "heapling/support/units.h"

namespace heapling {

template <class Item>
class Thinned {
 public:
  explicit Thinned(std::size_t most) : most_{most} {}

  // Of equal weights, the first added stays.
  void add(Seconds time, double weight, Item item) {
    entries_.push_back({time, weight, std::move(item)});
    if (entries_.size() <= most_) return;
    for (thin(); entries_.size() > most_ * 3 / 4; thin()) slot_ = std::max(slot_ * 2, kFirstSlot);
  }

  // 0 while nothing has been dropped.
  Seconds slot() const { return slot_; }

  // In order of time, and as thin at the end as at the start.
  std::vector<Item> items() const {
    Thinned even = *this;
    even.thin();
    std::vector<Item> items;
    items.reserve(even.entries_.size());
    for (Entry& entry : even.entries_) items.push_back(std::move(entry.item));
    return items;
  }

 private:
  static constexpr Seconds kFirstSlot{1e-6};

  struct Entry {
    Seconds time;
    double weight;
    Item item;
  };

  void thin() {
    std::stable_sort(entries_.begin(), entries_.end(),
                     [](const Entry& a, const Entry& b) { return a.time < b.time; });
    if (slot_ == Seconds{}) return;
    std::vector<Entry> kept;
    for (Entry& entry : entries_) {
      if (kept.empty() || std::floor(kept.back().time / slot_) != std::floor(entry.time / slot_)) {
        kept.push_back(std::move(entry));
      } else if (entry.weight > kept.back().weight) {
        kept.back() = std::move(entry);
      }
    }
    entries_ = std::move(kept);
  }

  std::size_t most_;
  Seconds slot_{};
  std::vector<Entry> entries_;
};

}  // namespace heapling
