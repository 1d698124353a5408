// roots.h: the references that tracing starts from, and the weak ones that it does not.
//
// Invariant "settled": the local roots of running code have been marked and forwarded for the
// phases under way. A pause settles the running threads. A parked fiber or blocked thread is
// settled by a worker or, if it resumes first, by itself, so no pause grows with their number.
//
// Global handles are like slots of an object: barriers guard them and workers scan them.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "heapling/gc/block_table.h"
#include "heapling/gc/work.h"

namespace heapling::core {

class Evacuator;
class Marker;
struct MutatorState;

// A local handle. The links of one thread or fiber form a list through its C++ stack.
struct RootLink {
  Object object;
  RootLink* next;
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
  std::vector<const RootRange*> ranges;
  // For the profiler and the locator.
  MutatorState* owner = nullptr;  // null while nobody holds it
  std::span<const std::byte> memory;
  bool fiber = false;
  // The last marking and evacuation that it was settled for: its two claims.
  // Pairing "settled": the stores in settle() release the forwarded roots to its loads.
  std::atomic<std::uint64_t> marked{0};
  std::atomic<std::uint64_t> forwarded{0};
  std::mutex settling;
};

using HandleTable = BlockTable<std::uint32_t>;

class Roots {
 public:
  Roots(Scheduler& scheduler, Marker& marker, Evacuator& evacuator)
      : stacks(scheduler),
        globals(scheduler),
        weaks(scheduler),
        scheduler_(scheduler),
        marker_(marker),
        evacuator_(evacuator) {}

  // Each settles one claim, unless that has been done, and returns how many roots it visited.
  std::size_t mark(RootStack& stack, Tracer& tracer);
  std::size_t forward(RootStack& stack, Tracer& tracer);

  // In a pause: every local root, then every global handle. The visitor also gets the stack that
  // the root is in, or null for a global.
  template <class Visitor>
  void for_each_strong(Visitor&& visit) {
    stacks.for_each([&](RootStack& stack) {
      stack.for_each(stack.head, [&](auto slot) { visit(slot, &stack); });
    });
    globals.for_each([&](std::uint32_t& handle) {
      visit(ReferenceSlot{&handle}, static_cast<RootStack*>(nullptr));
    });
  }

  BlockTable<RootStack> stacks;
  HandleTable globals;
  HandleTable weaks;

 private:
  template <class Visitor>
  std::size_t settle(RootStack& stack, std::atomic<std::uint64_t>& claim, std::uint64_t epoch,
                     Visitor visit);

  Scheduler& scheduler_;
  Marker& marker_;
  Evacuator& evacuator_;
};

}  // namespace heapling::core
