// block_table.h: entries that threads take and give back while workers scan them.
//
// An entry never moves and is never freed, so a worker may scan a block without the lock. An entry
// that nobody holds looks like an empty one.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "heapling/support/platform/native.h"
#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

template <class Entry>
class BlockTable {
 public:
  explicit BlockTable(Scheduler& scheduler) : lock_(scheduler) {}

  Entry* acquire() {
    const std::scoped_lock guard{lock_};
    if (!free_.empty()) {
      Entry* entry = free_.back();
      free_.pop_back();
      return entry;
    }
    if (size_ % kBlockSize == 0) {
      // Destructors release entries, so that must never need memory.
      free_.reserve(std::bit_ceil(size_ + kBlockSize));
      blocks_.push_back(std::make_unique<Block>());
    }
    return &blocks_.back()->at(size_++ % kBlockSize);
  }

  void release(Entry* entry) {
    const std::scoped_lock guard{lock_};
    free_.push_back(entry);
  }

  // How many blocks a scan must visit: none if no entry is held.
  std::size_t blocks() {
    const std::scoped_lock guard{lock_};
    return size_ == free_.size() ? 0 : blocks_.size();
  }

  std::span<Entry> block(std::size_t index) {
    const std::scoped_lock guard{lock_};
    return std::span{*blocks_[index]}.first(std::min(kBlockSize, size_ - (index * kBlockSize)));
  }

  template <class Visitor>
  void for_each(Visitor&& visit) {
    for (std::size_t index = 0, count = blocks(); index < count; ++index) {
      for (Entry& entry : block(index)) visit(entry);
    }
  }

  // Whether somebody holds the entry at this address; nothing if the address is in none.
  std::optional<bool> is_held(const void* address) {
    const std::scoped_lock guard{lock_};
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
      const std::size_t index = (reinterpret_cast<std::uintptr_t>(address) -
                                 reinterpret_cast<std::uintptr_t>(blocks_[block]->data())) /
                                sizeof(Entry);
      if (index >= kBlockSize) continue;
      return (block * kBlockSize) + index < size_ &&
             std::ranges::count(free_, &blocks_[block]->at(index)) == 0;
    }
    return std::nullopt;
  }

 private:
  static constexpr std::size_t kBlockSize = 256;
  using Block = std::array<Entry, kBlockSize>;

  Lock lock_;
  std::vector<std::unique_ptr<Block>> blocks_;
  NativeVector<Entry*> free_;
  std::size_t size_ = 0;
};

}  // namespace heapling::core
