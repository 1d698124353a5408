// block_table.h: entries that threads take and give back while workers scan them.
//
// An entry never moves, so a worker may scan a block without the lock. An entry that nobody holds
// looks like an empty one.
//
// The blocks are also the cards of a card table. One is *dirty* if it may refer to a young object,
// and a young cycle scans only those.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <optional>
#include <vector>

#include "heapling/support/platform/scheduler.h"

namespace heapling::core {

template <class Entry, std::size_t kBlockSize>
class BlockTable {
 public:
  explicit BlockTable(Scheduler& scheduler) : lock_(scheduler) {}

  Entry* acquire() {
    const std::scoped_lock guard{lock_};
    if (with_room_.empty()) {
      // Destructors release entries and make them dirty, so that must never need memory.
      for (auto* list : {&with_room_, &dirty_, &taken_}) {
        list->reserve(std::bit_ceil(blocks_.size() + 1));
      }
      with_room_.push_back(blocks_.emplace_back(std::make_unique<Block>()).get());
    }
    Block& block = *with_room_.back();
    const std::uint8_t place = block.places[block.held++];
    if (block.held == kBlockSize) with_room_.pop_back();
    return &block.cells[place].entry;
  }

  void release(Entry* entry) {
    const std::scoped_lock guard{lock_};
    Block& block = block_of(*entry);
    if (block.held == kBlockSize) with_room_.push_back(&block);
    block.places[--block.held] = reinterpret_cast<Cell*>(entry)->place;
  }

  // Frees the blocks in which nothing is held. No scan may be under way.
  void trim() {
    const std::scoped_lock guard{lock_};
    const auto unused = [](const auto& block) { return block->held == 0; };
    std::erase_if(with_room_, unused);
    std::erase_if(dirty_, unused);
    std::erase_if(blocks_, unused);
  }

  void make_dirty(Entry& entry) {
    Block& block = block_of(entry);
    if (block.dirty_in.load(kRelaxed) == round_) return;
    const std::scoped_lock guard{lock_};
    if (block.dirty_in.exchange(round_, kRelaxed) != round_) dirty_.push_back(&block);
  }

  // How many blocks a scan must visit. Asking for the dirty ones, in a pause, makes them clean.
  std::size_t begin_scan(bool only_dirty) {
    const std::scoped_lock guard{lock_};
    if (!only_dirty) return blocks_.size();
    ++round_;
    taken_.swap(dirty_);
    dirty_.clear();
    return taken_.size();
  }
  void scan(bool only_dirty, std::size_t nth, auto&& visit) {
    std::unique_lock guard{lock_};
    Block& block = only_dirty ? *taken_[nth] : *blocks_[nth];
    guard.unlock();
    for (Cell& cell : block.cells) visit(cell.entry);
  }
  void for_each(auto&& visit) {
    for (std::size_t nth = 0, count = begin_scan(false); nth < count; ++nth)
      scan(false, nth, visit);
  }

  // Whether somebody holds the entry at this address; nothing if the address is in none.
  std::optional<bool> is_held(const void* address) {
    const std::scoped_lock guard{lock_};
    for (const auto& block : blocks_) {
      const std::size_t place = (reinterpret_cast<std::uintptr_t>(address) -
                                 reinterpret_cast<std::uintptr_t>(block.get())) /
                                sizeof(Cell);
      if (place >= kBlockSize) continue;
      return std::count(block->places.begin() + block->held, block->places.end(), place) == 0;
    }
    return std::nullopt;
  }

 private:
  struct Cell {
    Entry entry;
    std::uint8_t place;  // in its block, which is how an entry finds that
  };
  struct Block {
    Block() {
      for (std::size_t i = 0; i < kBlockSize; ++i) cells[i].place = places[i] = i;
    }

    std::array<Cell, kBlockSize> cells{};
    std::array<std::uint8_t, kBlockSize> places{};  // the free ones, from `held` on
    std::size_t held = 0;
    std::atomic<std::uint64_t> dirty_in{0};  // a round; the lock or a pause orders it, so relaxed
  };

  static Block& block_of(Entry& entry) {
    Cell* cell = reinterpret_cast<Cell*>(&entry);
    return *reinterpret_cast<Block*>(cell - cell->place);
  }

  Lock lock_;
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<Block*> with_room_;
  std::vector<Block*> dirty_;
  std::vector<Block*> taken_;  // the dirty ones of the last round
  std::uint64_t round_ = 1;
};

}  // namespace heapling::core
