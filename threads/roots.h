// roots.h: the references that tracing starts from, and the weak ones that it does not.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <mutex>
#include <span>

#include "heapling/heap/type.h"
#include "heapling/threads/block_table.h"

namespace heapling::core {

struct MutatorState;

// A local handle. The links of one thread or fiber form a list through its C++ stack.
struct RootLink {
  Object object;
  // These two are filled in only when some Root is destroyed out of order (runtime/root.cpp).
  std::uint32_t list;
  RootLink* next;
  RootLink* previous;
};

// Tagged local roots, side by side.
struct RootRange {
  std::uint64_t* begin = nullptr;
  std::uint64_t* end = nullptr;
};

struct RootStack {
  // Every local root: the list that starts at `first`, then the ranges.
  template <class Visitor>
  void for_each(RootLink* first, Visitor&& visit) const {
    for (RootLink* link = first; link != nullptr; link = link->next) {
      visit(ReferenceSlot{&link->object.offset});
    }
    for (const RootRange* range : ranges) {
      for (std::uint64_t* value = range->begin; value != range->end; ++value) {
        visit(TaggedSlot{value});
      }
    }
  }

  RootLink* head = nullptr;  // while its code runs, the mutator has the current one
  std::list<const RootRange*> ranges;
  // For the profiler and the locator.
  MutatorState* owner = nullptr;  // null while nobody holds it
  std::span<const std::byte> memory;
  bool fiber = false;
  // For a collector that scans stacks outside pauses: the last marking and evacuation that did.
  // Pairing "scanned": the store in RootScanner::scan() releases the forwarded roots to its loads.
  std::atomic<std::uint64_t> marked{0};
  std::atomic<std::uint64_t> forwarded{0};
  std::mutex scanning;
};

// Each stack is a card of its own. It is made dirty whenever its code stops running.
using StackTable = BlockTable<RootStack, 1>;
constexpr std::size_t kHandlesInBlock = 256;
using HandleTable = BlockTable<std::uint32_t, kHandlesInBlock>;

// After a mutator or a worker has written the handle.
inline void remember(HandleTable& table, std::uint32_t& handle) {
  if ((ReferenceSlot{&handle}.target().state() & state::kYoung) != 0) table.make_dirty(handle);
}

struct Roots {
  explicit Roots(Scheduler& scheduler) : stacks(scheduler), globals(scheduler), weaks(scheduler) {}

  // In a pause: every local root, then every global handle.
  template <class Visitor>
  void for_each_strong(Visitor&& visit) {
    stacks.for_each([&](RootStack& stack) { stack.for_each(stack.head, visit); });
    globals.for_each([&](std::uint32_t& handle) { visit(ReferenceSlot{&handle}); });
  }

  void trim() {
    stacks.trim();
    globals.trim();
    weaks.trim();
  }

  StackTable stacks;
  HandleTable globals;
  HandleTable weaks;
};

}  // namespace heapling::core
