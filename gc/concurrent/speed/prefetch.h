// prefetch.h: asks for memory early, since tracing is mostly waiting for it.
//
// A prefetch changes when memory arrives, and never what is done with it. So a first reading can
// take work_through() for "pop each item and do it", and skip the rest. All is inlined by force,
// since GCC drops a call that does nothing but prefetch.
#pragma once

#include <array>
#include <ranges>

#include "heapling/gc/concurrent/speed/cluster.h"
#include "heapling/gc/concurrent/work.h"

namespace heapling::core {

constexpr Words kLineWords = words_in(64_B);
// How far ahead to prefetch when memory is likely to be read in order.
constexpr Words kLookAhead = 12 * kLineWords;
// How many items wait for their memory at once.
constexpr std::size_t kQueueLength = 32;

[[gnu::always_inline]] inline void prefetch_lines(Object from, Words size) {
  for (Words word = 0; word < size; word += kLineWords) {
    __builtin_prefetch(address_of(from.offset + word));
  }
}

// For an object that has itself been prefetched: asks for the start of its cluster.
[[gnu::always_inline]] inline void prefetch_neighbours(Object object, Words each) {
  const Header header = object.header();
  if (header.shape() != Shape::kFields || header.reached()) return;
  for_each_field(object, header, [&](auto slot) __attribute__((always_inline)) {
    if (Cluster::same_page(object, slot.target())) prefetch_lines(slot.target(), each);
  });
}

// A cluster that reaches a third member is likely to go on, in a run too short for the processor's
// own prefetcher to catch.
[[gnu::always_inline]] inline void prefetch_ahead(Object member, std::size_t earlier_members) {
  if (earlier_members == 2) prefetch_lines(member, kLookAhead);
  if (earlier_members >= 2) __builtin_prefetch(address_of(member.offset + kLookAhead));
}

// Remembered slots lie all over the heap.
[[gnu::always_inline]] inline void prefetch_slots(const Packet& packet) {
  for (const Work work : packet | std::views::reverse) {
    __builtin_prefetch(work.slot<std::uint32_t>().address, 1);
  }
}

// For each item, start() asks for its memory, or returns false if it is a chunk and need not wait.
// Some items later, look() asks for what that memory points to.
struct MarkerPrefetcher {
  [[gnu::always_inline]] bool start(Work work) const {
    if (work.kind() == Work::Kind::kElements) return false;
    __builtin_prefetch(work.object().address());
    bitmap.prefetch(work.object());
    return true;
  }
  [[gnu::always_inline]] static void look(Work work) {
    prefetch_neighbours(work.object(), 4 * kLineWords);
  }

  const MarkBitmap& bitmap;
};

struct EvacuatorPrefetcher {
  [[gnu::always_inline]] bool start(Work work) const {
    scheduler.step();
    if (!work.is_slot()) return false;
    work.visit_slot([](auto slot) __attribute__((always_inline)) {
      __builtin_prefetch(slot.target().address(), 1);
    });
    return true;
  }
  [[gnu::always_inline]] static void look(Work work) {
    work.visit_slot([](auto slot) __attribute__((always_inline)) {
      const Object target = slot.target();
      if ((target.state() & state::kCollectionSet) != 0)
        prefetch_neighbours(target, 5 * kLineWords);
    });
  }

  Scheduler& scheduler;
};

// A stack, and above it the slots of the object or chunk that was opened last. Those are done
// before any other work. Otherwise most of them would be buried under what the first few lead to.
class OpenedFirst {
 public:
  explicit OpenedFirst(Packet& stack) : stack_(stack) {}

  bool empty() const { return count_ == 0 && stack_.empty(); }
  Work back() const { return count_ != 0 ? opened_[count_ - 1] : stack_.back(); }
  void pop_back() { count_ != 0 ? void(--count_) : stack_.pop_back(); }
  // A type may have more fields than there is room for.
  void push_back(Work work) {
    count_ < opened_.size() ? void(opened_[count_++] = work) : stack_.push_back(work);
  }
  // Leaves what has not been done on the stack.
  void close() { stack_.insert(stack_.end(), opened_.begin(), opened_.begin() + count_); }

 private:
  Packet& stack_;
  std::array<Work, kChunkSize + kQueueLength> opened_;
  std::size_t count_ = 0;
};

// Pops work and does it, until the stack is empty or `budget` is spent. Both `do_item` and
// `do_chunk` may push more, and take their cost from the budget.
//
// Items wait in a queue for a while after they have been prefetched, so that their cache misses
// overlap. At a budget of 0 the queue is left to run empty. If even that costs too much, as with
// large arrays, the rest goes back on the stack.
[[gnu::always_inline]] inline void work_through(auto& stack, std::ptrdiff_t& budget,
                                                auto prefetcher, auto do_item, auto do_chunk) {
  std::array<Work, kQueueLength> waiting;
  std::size_t started = 0;
  std::size_t looked = 0;
  std::size_t finished = 0;
  while (budget > -kBatchSize) {
    for (; started < finished + kQueueLength && budget > 0 && !stack.empty(); --budget) {
      const Work work = stack.back();
      stack.pop_back();
      if (prefetcher.start(work)) {
        waiting[started++ % kQueueLength] = work;
      } else {
        do_chunk(work);
      }
    }
    if (finished == started) return;
    while (looked < std::min(started, finished + (kQueueLength / 2))) {
      prefetcher.look(waiting[looked++ % kQueueLength]);
    }
    do_item(waiting[finished++ % kQueueLength]);
  }
  while (started > finished) stack.push_back(waiting[--started % kQueueLength]);
}

}  // namespace heapling::core
