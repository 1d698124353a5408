// drafts.h: copies of a cluster that no other thread can see yet.
//
// A slot in a published copy must be healed by a compare-and-swap, since a mutator may be writing
// there. A slot in a draft can simply be given the address of its child's draft.
//
// Invariant "children first": drafts are published in the reverse of the order they were made in.
// So if another thread has forwarded a child meanwhile, its parent is still a draft, and can be put
// right before anyone follows it to a copy that lost.
#pragma once

#include <array>
#include <cstring>
#include <ranges>
#include <span>

#include "heapling/gc/prefetch.h"
#include "heapling/support/sanitizers.h"

namespace heapling::core {

// The one function that TSan may not look at. Another thread can keep this object in place and go
// on to write in it while we read. Then our swap of the header fails and the torn copy is dropped.
[[gnu::no_sanitize_thread]] inline void copy_speculatively(Object from, Object to, Words words) {
  const auto* source = reinterpret_cast<const volatile std::uint64_t*>(from.address());
  auto* target = reinterpret_cast<std::uint64_t*>(to.address());
  // A call costs more than a few words do, and TSan would intercept it.
  if (words > 8 && !kTsan) {
    std::memcpy(to.payload(), from.payload(), bytes_in(words - 1).count);
  } else {
    for (Words word = 1; word < words; ++word) target[word] = source[word];
  }
}

// A young target outside the collection set is a survivor that a mutator has put there first. It
// needs no forwarding, but its slot may need remembering.
[[gnu::always_inline]] inline void push_if_moving(auto slot, Packet& stack) {
  if ((slot.target().state() & (state::kCollectionSet | state::kYoung)) == 0) return;
  stack.push_back(Work::of(slot));
}

[[gnu::always_inline]] inline void push_slots(Object object, Packet& stack) {
  scan(object, object.header(), stack, [&](auto slot) { push_if_moving(slot, stack); });
}

class Drafts {
 public:
  static constexpr std::size_t kMost = 128;

  // The slots that are left to forward go on `stack`.
  explicit Drafts(Packet& stack) : stack_(stack), stacked_(std::ssize(stack)) {}

  // Copies `first` to `copy`, then up to `most` in all of its cluster into `buffer`. It goes depth
  // first, so a child lands next to its parent: that order, more than the collector's speed,
  // decides how fast the mutator runs afterwards.
  void write(Object first, Header header, Object copy, std::size_t most, Stretch& buffer) {
    Cluster cluster{first};
    std::array<Offset*, 64> nearby;
    std::size_t depth = 0;
    std::size_t count = 0;
    Stretch room = buffer;
    for (Draft draft{first.offset, copy.offset, header, &unused_};;) {
      drafts_[count] = draft;
      prefetch_ahead({draft.original}, count++);
      __builtin_prefetch(address_of(draft.copy + kLookAhead), 1);
      *draft.referrer = draft.copy;
      Object{draft.copy}.initialize(draft.header);
      copy_speculatively({draft.original}, {draft.copy}, draft.header.words());
      scan({draft.copy}, draft.header, stack_,
           [&]<class Bits>(Slot<Bits> slot) __attribute__((always_inline)) {
             if constexpr (!Slot<Bits>::kTagged) {
               if (cluster.could_hold({*slot.address}) && depth < nearby.size()) {
                 nearby[depth++] = slot.address;
                 return;
               }
             }
             push_if_moving(slot, stack_);
           });

      for (;; stack_.push_back(Work::of(ReferenceSlot{nearby[depth]}))) {
        if (depth == 0) {
          count_ = count;
          buffer = room;
          return;
        }
        const Object child{*nearby[--depth]};
        draft = {child.offset, static_cast<Offset>(room.begin), child.header(), nearby[depth]};
        if (!draft.header.reached() && count < most && draft.header.words() <= room.size() &&
            cluster.add(child)) [[likely]]
          break;
      }
      room.begin += draft.header.words();
    }
  }

  // Returns the version of the first object that every thread must use. Calls before(header) ahead
  // of each attempt, and moved(original, copy) after each that wins.
  Object publish(auto before, auto moved) {
    const std::span drafts{drafts_.data(), count_};
    bool all_won = true;
    Object winner;
    for (const Draft& draft : drafts | std::views::reverse) {
      before(draft.header);
      bool won = false;
      winner = Object{draft.original}.forward_to({draft.copy}, draft.header, won);
      if (won) [[likely]] {
        moved(Object{draft.original}, winner);
      } else {
        all_won = false;
        *draft.referrer = draft.original;
        fill(draft.copy, draft.copy + draft.header.words());
      }
    }
    if (!all_won) [[unlikely]] {
      // Some of the slots pushed are in fillers now, and some that were not are stale again.
      stack_.erase(stack_.begin() + stacked_, stack_.end());
      for (const Draft& draft : drafts) push_slots({draft.copy}, stack_);
    }
    return winner;
  }

 private:
  struct Draft {
    Offset original;
    Offset copy;
    Header header;
    Offset* referrer;  // the slot of an earlier draft that points to this one
  };

  Packet& stack_;
  std::ptrdiff_t stacked_;
  std::array<Draft, kMost> drafts_;
  std::size_t count_ = 0;
  Offset unused_ = 0;  // stands in as the first draft's referrer
};

}  // namespace heapling::core
