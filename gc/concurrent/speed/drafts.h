// drafts.h: copies of a cluster that no other thread can see yet.
//
// A slot in a published copy must be healed by a compare-and-swap, since a mutator may be writing
// there. A slot in a draft can simply be given the address of its child's draft.
//
// Invariant "children first": drafts are published in the reverse of the order they were made in.
// So if another thread has forwarded a child meanwhile, its parent is still a draft, and can be put
// right before anyone follows it to a copy that lost. With A.next == B:
//   we:       draft A' and B', with A'.next == B'
//   another:  copies B to B", and wins
//   we:       fail to publish B'; set A'.next back to B; publish A'; push A'.next, to be healed
#pragma once

#include <array>
#include <cstring>
#include <ranges>
#include <span>
#include <utility>

#include "heapling/gc/concurrent/speed/prefetch.h"
#include "heapling/support/platform/sanitizers.h"

namespace heapling::core {

// The one function that TSan may not look at. Another thread can keep this object in place and go
// on to write in it while we read. Then our swap of the header fails and the copy is dropped. But
// we may have followed its references by then, so those are copied in whole words.
[[gnu::no_sanitize_thread]] inline void copy_speculatively(Object from, Object to, Header header) {
  const auto* source = reinterpret_cast<const volatile std::uint64_t*>(from.address());
  auto* target = reinterpret_cast<std::uint64_t*>(to.address());
  const Words words = header.words();
  target[0] = header.bits;
  // A call costs more than a few words do, and TSan would intercept it.
  if (words > 8 && !kTsan && (header.shape() == Shape::kPlain || has_many_slots(header))) {
    std::memcpy(to.payload(), from.payload(), bytes_in(words - 1).count);
  } else {
    for (Words word = 1; word < words; ++word) target[word] = source[word];
  }
}

// A young target outside the collection set is a survivor that a mutator has put there first. It
// needs no forwarding, but its slot may need remembering.
[[gnu::always_inline]] inline void push_if_moving(auto slot, auto& stack) {
  if ((slot.target().state() & (state::kCollectionSet | state::kYoung)) == 0) return;
  stack.push_back(Work::of(slot));
}

[[gnu::always_inline]] inline void push_slots(Object object, Packet& stack) {
  scan(object, object.header(), stack, [&](auto slot) { push_if_moving(slot, stack); });
}

// An object and the neighbours that it points to. A hole that takes them all keeps them together.
inline Words size_with_children(Object object, Header header) {
  constexpr Words kMost = words_in(2_KiB);
  Words size = header.words();
  if (header.shape() != Shape::kFields) return size;
  for_each_field(object, header, [&](auto slot) {
    const Object child = slot.target();
    if (!Cluster::same_page(object, child)) return;
    const Header seen = child.header();
    if (!seen.reached() && size + seen.words() <= kMost) size += seen.words();
  });
  return size;
}

class Drafts {
 public:
  static constexpr std::size_t kMostObjects = 128;

  // The slots that are left to forward go on `stack`.
  explicit Drafts(Packet& stack) : stack_(stack), stacked_(std::ssize(stack)) {}

  // Copies `first` to `copy`, then up to `most` in all of its cluster into `buffer`. It goes depth
  // first, so a child lands next to its parent: that order, more than the collector's speed,
  // decides how fast the mutator runs afterwards.
  void write(Object first, Header header, Object copy, std::size_t most, Range& buffer) {
    Cluster cluster{first};
    std::array<Offset*, 64> nearby;  // slots of drafts, whose targets are in the page
    std::size_t depth = 0;
    const auto sort_slot = [&]<class Bits>(Slot<Bits> slot) __attribute__((always_inline)) {
      if constexpr (!Slot<Bits>::kTagged) {
        if (cluster.could_hold({*slot.address}) && depth < nearby.size()) {
          nearby[depth++] = slot.address;
          return;
        }
      }
      push_if_moving(slot, stack_);
    };
    std::size_t count = 0;
    const auto add = [&](const Draft& draft) __attribute__((always_inline)) {
      drafts_[count] = draft;
      prefetch_ahead({draft.original}, count++);
      __builtin_prefetch(address_of(draft.copy + kLookAhead), 1);
      copy_speculatively({draft.original}, {draft.copy}, draft.header);
      scan({draft.copy}, draft.header, stack_, sort_slot);
    };

    add({first.offset, copy.offset, header, nullptr, false});
    Range room = buffer;
    while (depth != 0) {
      Offset* slot = nearby[--depth];
      const Object child{*slot};
      const Header seen = child.header();
      if (seen.reached() || count == most || seen.words() > room.size() || !cluster.add(child)) {
        stack_.push_back(Work::of(ReferenceSlot{slot}));
        continue;
      }
      *slot = static_cast<Offset>(std::exchange(room.begin, room.begin + seen.words()));
      add({child.offset, *slot, seen, slot, false});
    }
    buffer = room;
    count_ = count;
  }

  // Returns the version of the first object that every thread must use. Calls before(header) ahead
  // of each attempt, and moved(original, copy) after each that wins.
  Object publish(auto before, auto moved) {
    const std::span drafts{drafts_.data(), count_};
    Object winner;
    for (Draft& draft : drafts | std::views::reverse) {
      before(draft.header);
      winner = Object{draft.original}.forward_to({draft.copy}, draft.header, draft.won);
      if (draft.won) [[likely]] {
        moved(Object{draft.original}, winner);
      } else {
        lost_ += draft.header.words();
        if (draft.referrer != nullptr) *draft.referrer = draft.original;
        fill(draft.copy, draft.copy + draft.header.words());
      }
    }
    // After a loss, some of the slots pushed are in fillers, and some that were not are stale
    // again.
    if (lost_ != 0 || std::ssize(stack_) - stacked_ > 4 * std::ssize(drafts)) {
      stack_.erase(stack_.begin() + stacked_, stack_.end());
      for (const Draft& draft : drafts) {
        const Object copy{draft.copy};
        if (draft.won && draft.header.shape() != Shape::kPlain) stack_.push_back(Work::grey(copy));
      }
    }
    return winner;
  }
  Words lost() const { return lost_; }

 private:
  struct Draft {
    Offset original;
    Offset copy;
    Header header;
    Offset* referrer;  // the slot of an earlier draft that points to this one
    bool won;
  };

  Packet& stack_;
  std::ptrdiff_t stacked_;
  std::array<Draft, kMostObjects> drafts_;
  std::size_t count_ = 0;
  Words lost_ = 0;
};

}  // namespace heapling::core
