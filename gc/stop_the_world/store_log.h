// store_log.h: the slots that have been written since the last collection, each logged once.
//
// A side bit for each slot says that it is in some thread's log. So the logs cannot outgrow the
// heap, however many stores there are.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <list>

#include "heapling/heap/slot.h"
#include "heapling/support/platform/mapping.h"
#include "heapling/support/platform/native.h"

namespace heapling::core {

class StoreLog {
 public:
  struct Entry {
    AnySlot slot;
    Object overwritten;
  };
  using Buffer = NativeVector<Entry>;

  explicit StoreLog(const Reservation& heap) : heap_(heap), bits_(heap.size() / 4) {}

  // A thread's own. It stays after the thread has left, for the next one to use.
  using Held = std::list<Buffer>::iterator;
  Held take_buffer() {
    if (spare_.empty()) spare_.emplace_back();
    held_.splice(held_.begin(), spare_, spare_.begin());
    return held_.begin();
  }
  void give_back(Held buffer) { spare_.splice(spare_.end(), held_, buffer); }

  // The caller has read `overwritten`, and writes the slot only after this. Of threads that race,
  // the one that sets the bit read the slot before any of them wrote it.
  // Pairing "logged": setting the bit releases that read to the threads that find it set.
  void add(Buffer& buffer, AnySlot slot, Object overwritten) {
    const std::uint64_t bit = std::uint64_t{1} << index_of(slot) % 64;
    const std::atomic_ref word{word_of(slot)};
    if ((word.load(std::memory_order_acquire) & bit) != 0) return;
    buffer.push_back({slot, overwritten});  // first, since it may throw
    if ((word.fetch_or(bit, std::memory_order_acq_rel) & bit) != 0) buffer.pop_back();
  }

  // These two are for a pause.
  void for_each(auto visit) const {
    for (const auto* buffers : {&held_, &spare_}) {
      for (const Buffer& buffer : *buffers) std::ranges::for_each(buffer, visit);
    }
  }
  void clear() {
    for_each([&](const Entry& entry) { word_of(entry.slot) = 0; });
    for (auto* buffers : {&held_, &spare_}) {
      for (Buffer& buffer : *buffers) buffer.clear();
    }
  }

 private:
  std::size_t index_of(AnySlot slot) const {
    return (static_cast<std::byte*>(slot.address) - heap_.bytes().data()) / sizeof(Offset);
  }
  std::uint64_t& word_of(AnySlot slot) const {
    return bits_.as<std::uint64_t>()[index_of(slot) / 64];
  }

  const Reservation& heap_;
  Mapping bits_;
  std::list<Buffer> held_;
  std::list<Buffer> spare_;
};

}  // namespace heapling::core
