#include "heapling/lab/spec/spec_site.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

namespace heapling {
namespace {

using Fate = SiteSpec::Fate;
using Shape = SiteSpec::Shape;

// A timed site's table is a wheel of at most this many ticks, and a leak has this many chains.
constexpr std::size_t kMostChains = 4096;
constexpr Bytes kShortestTick = 512_B;

template <std::size_t kHalf>
void clear_from_both_ends(std::byte* bytes, std::size_t count) {
  std::memset(bytes, 0, kHalf);
  std::memset(bytes + count - kHalf, 0, kHalf);
}

// As a Java program would find the rest of its object. For a small one, a call to memset would
// cost more than the allocation.
template <class Node>
[[gnu::always_inline]] inline void clear_after(Node* node, std::size_t extra) {
  auto* bytes = reinterpret_cast<std::byte*>(node + 1);
  if (extra == 0) return;
  if (extra <= 16) return clear_from_both_ends<8>(bytes, extra);
  if (extra <= 32) return clear_from_both_ends<16>(bytes, extra);
  if (extra <= 64) return clear_from_both_ends<32>(bytes, extra);
  std::memset(bytes, 0, extra);
}

}  // namespace

struct SitePlan::Cell {
  [[gnu::always_inline]] Cell(Ref<Any> below, std::uint32_t mark, std::size_t extra)
      : next{below}, stamp{mark} {
    clear_after(this, extra);
  }

  Field<Any> next;
  std::uint32_t stamp;
  static constexpr auto fields = heapling::fields(&Cell::next);
};

struct SitePlan::Fork {
  [[gnu::always_inline]] Fork(Ref<Any> first, Ref<Any> second, std::size_t extra)
      : left{first}, right{second} {
    clear_after(this, extra);
  }

  Field<Any> left, right;
  static constexpr auto fields = heapling::fields(&Fork::left, &Fork::right);
};

namespace {

// Chains run through `next` and `left`, so the recursion is no deeper than one tree.
void weigh(Ref<Any> node, Bytes& bytes, std::uint64_t& sum) {
  while (node) {
    bytes += core::bytes_in(node.object().words());
    sum = (sum * 31) + node.object().payload_size();
    if (node.is<SitePlan::Cell>()) {
      sum += node.as<SitePlan::Cell>()->stamp;
      node = node.as<SitePlan::Cell>()->next;
    } else if (node.is<SitePlan::Fork>()) {
      weigh(node.as<SitePlan::Fork>()->right, bytes, sum);
      node = node.as<SitePlan::Fork>()->left;
    } else {
      return;
    }
  }
}

Bytes draw(const std::vector<Bytes>& values, Dice& dice) {
  return values[values.size() == 1 ? 0 : dice.below(values.size())];
}

}  // namespace

SiteCounts& SiteCounts::operator+=(const SiteCounts& more) {
  set_up += more.set_up;
  allocated += more.allocated;
  unfinished += more.unfinished;
  structures += more.structures;
  live += more.live;
  return *this;
}

SitePlan::SitePlan(const SiteSpec& described, double scale)
    : spec{described},
      sizes{spec.size.values()},
      lifetimes{spec.lifetime.values()},
      mean_structure{as_double(std::accumulate(sizes.begin(), sizes.end(), Bytes{})) *
                     spec.objects / static_cast<double>(sizes.size())},
      is_simple{spec.objects == 1 && sizes.size() == 1 && sizes[0] <= kLargestNode},
      cell{spec.name},
      only_cell{cell.extended(is_simple ? (sizes[0] - kSmallestNode).count : 0)},
      fork{spec.name},
      block{spec.name},
      table{spec.name} {
  if (spec.fate == Fate::kTimed) {
    const Bytes longest = std::ranges::max(lifetimes);
    const Bytes tick = std::max(kShortestTick, longest / (kMostChains - 2) + 1_B);
    tick_shift = std::countr_zero(std::bit_ceil(tick.count));
    slots = std::bit_ceil((longest.count >> tick_shift) + 2);
  } else if (spec.fate == Fate::kLiveSet) {
    slots = std::max(1LL, std::llround(as_double(spec.live) * scale / mean_structure));
  } else if (spec.fate == Fate::kLeaked) {
    slots = kMostChains;
  }
}

// Inlined, so that a loop keeps the thread's dice and clock in registers.
[[gnu::always_inline]] inline Ref<Any> Site::build(Thread& thread, Ref<Any> below) {
  const Bytes size = draw(plan_.sizes, thread.dice);
  const std::uint32_t objects = plan_.spec.objects;
  thread.clock += size * objects;
  if (size > kLargestNode) [[unlikely]] {
    if (below) thread.clock += kSmallestNode;
    return large(size, below);
  }
  const std::size_t extra = (size - kSmallestNode).count;
  if (plan_.spec.shape == Shape::kTree) return tree(objects, extra, below);
  const Type<SitePlan::Cell> type = plan_.cell.extended(extra);
  const auto stamp = static_cast<std::uint32_t>(thread.clock.count);
  Mutator& m = m_;
  for (std::uint32_t i = 0; i < objects; ++i) below = m.make_as(type, below, stamp, extra);
  return below;
}

Ref<Any> Site::tree(std::uint32_t objects, std::size_t extra, Ref<Any> below) {
  const Type<SitePlan::Fork> type = plan_.fork.extended(extra);
  if (objects == 1) return m_.make_as(type, below, Ref<Any>{}, extra);
  const Root left{m_, tree(objects / 2, extra, below)};
  const Ref right = tree(objects / 2, extra, {});
  return m_.make_as(type, left, right, extra);
}

// An array of bytes has no field to chain through, so a fork holds it.
Ref<Any> Site::large(Bytes size, Ref<Any> below) {
  const Root rest{m_, below};
  const Ref<Any> block = m_.make_array_as(plan_.block, size.count - core::kWordSize);
  if (!rest) return block;
  return m_.make_as(plan_.fork, rest, block, std::size_t{0});
}

// The loop works on copies, which stay in registers: any store to the heap might alias a member.
template <Fate kFate, class Make>
void Site::repeat(Bytes until) {
  const Make make{*this};
  Thread thread = thread_;
  std::uint64_t structures = 0;
  const std::size_t slots = plan_.slots;
  const unsigned shift = plan_.tick_shift;
  do {
    if constexpr (kFate == Fate::kDropped) {
      make(thread, {});
    } else if constexpr (kFate == Fate::kTimed) {
      if (thread.clock.count >> shift != cursor_) expire(thread.clock);
      const Bytes death = thread.clock + draw(plan_.lifetimes, thread.dice);
      const std::size_t slot = ((death.count >> shift) + 1) & (slots - 1);
      table_[slot] = make(thread, table_[slot]);
    } else if constexpr (kFate == Fate::kLiveSet) {
      const std::size_t slot = plan_.spec.oldest_first ? cursor_ : thread.dice.below(slots);
      cursor_ = slot + 1 == slots ? 0 : slot + 1;
      table_[slot] = make(thread, {});
      for (unsigned i = 0; i < plan_.spec.swaps; ++i) {
        const std::size_t one = thread.dice.below(slots);
        swap_entries(one, thread.dice.below(slots));
      }
    } else {
      const std::size_t slot = cursor_++ % kMostChains;
      table_[slot] = make(thread, table_[slot]);
    }
    ++structures;
  } while (thread.clock < until);
  counts_.allocated += thread.clock - thread_.clock;
  counts_.structures += structures;
  thread_ = thread;
}

// For the commonest site, which has nothing to decide: one small object of one size.
struct Site::MakeOne {
  explicit MakeOne(Site& site)
      : m{site.m_}, size{site.plan_.sizes[0]}, type{site.plan_.only_cell} {}

  [[gnu::always_inline]] Ref<Any> operator()(Thread& thread, Ref<Any> below) const {
    thread.clock += size;
    return m.make_as(type, below, static_cast<std::uint32_t>(thread.clock.count),
                     size.count - kSmallestNode.count);
  }

  Mutator& m;
  Bytes size;
  Type<SitePlan::Cell> type;
};

struct Site::MakeAny {
  [[gnu::always_inline]] Ref<Any> operator()(Thread& thread, Ref<Any> below) const {
    return site.build(thread, below);
  }

  Site& site;
};

template <class Make>
Site::Loop Site::loop_for(Fate fate) {
  switch (fate) {
    case Fate::kDropped:
      return &Site::repeat<Fate::kDropped, Make>;
    case Fate::kTimed:
      return &Site::repeat<Fate::kTimed, Make>;
    case Fate::kLiveSet:
      return &Site::repeat<Fate::kLiveSet, Make>;
    case Fate::kLeaked:
      break;
  }
  return &Site::repeat<Fate::kLeaked, Make>;
}

Site::Site(Mutator& m, const SitePlan& plan, Thread& thread, Ref<RefArray<Any>> shared)
    : m_{m},
      plan_{plan},
      thread_{thread},
      table_{m, shared},
      loop_{plan.is_simple ? loop_for<MakeOne>(plan.spec.fate)
                           : loop_for<MakeAny>(plan.spec.fate)} {
  if (shared || plan.slots == 0) return;
  table_ = m.make_array_as(plan.table, plan.slots);
  Thread filler{Dice{thread.dice.roll() ^ plan.slots}, core::bytes_in(table_.object().words())};
  for (std::size_t slot = 0; plan.spec.fate == Fate::kLiveSet && slot < plan.slots; ++slot) {
    table_[slot] = build(filler, {});
  }
  counts_.set_up = filler.clock;
}

void Site::expire(Bytes clock) {
  if (plan_.spec.fate != Fate::kTimed) return;
  const std::uint64_t tick = clock.count >> plan_.tick_shift;
  if (tick - cursor_ > plan_.slots) cursor_ = tick - plan_.slots;
  while (cursor_ < tick) table_[++cursor_ & (plan_.slots - 1)] = nullptr;
}

// Two threads that swap in one table may leave an entry in both places, which harms nothing.
void Site::swap_entries(std::size_t one, std::size_t other) {
  const Ref<Any> held = table_[one];
  table_[one] = table_[other];
  table_[other] = held;
}

std::uint64_t Site::walk() {
  std::uint64_t sum = counts_.allocated.count;
  for (std::size_t slot = 0; slot < plan_.slots; ++slot) {
    m_.poll();
    weigh(table_[slot], counts_.live, sum);
  }
  return sum;
}

}  // namespace heapling
