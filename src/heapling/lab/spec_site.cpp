#include "heapling/lab/spec_site.h"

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

// As a Java program would find the rest of its object.
template <class Node>
void clear_after(Node* node, std::size_t extra) {
  if (extra != 0) std::memset(static_cast<void*>(node + 1), 0, extra);
}

}  // namespace

struct SitePlan::Cell {
  Cell(Ref<Any> below, std::uint32_t mark, std::size_t extra) : next{below}, stamp{mark} {
    clear_after(this, extra);
  }

  Field<Any> next;
  std::uint32_t stamp;
  static constexpr auto fields = heapling::fields(&Cell::next);
};

struct SitePlan::Fork {
  Fork(Ref<Any> first, Ref<Any> second, std::size_t extra) : left{first}, right{second} {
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
      cell{spec.name},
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

Site::Site(Mutator& m, const SitePlan& plan, Thread& thread, Ref<RefArray<Any>> shared)
    : m_{m}, plan_{plan}, thread_{thread}, table_{m, shared} {
  if (shared || plan.slots == 0) return;
  table_ = m.make_array_as(plan.table, plan.slots);
  Thread filler{Dice{thread.dice.roll() ^ plan.slots}, core::bytes_in(table_.object().words())};
  for (std::size_t slot = 0; plan.spec.fate == Fate::kLiveSet && slot < plan.slots; ++slot) {
    table_[slot] = build(filler, {});
  }
  counts_.set_up = filler.clock;
}

template <class Step>
[[gnu::noinline]] void Site::repeat(Bytes until, Step step) {
  Thread thread = thread_;
  std::uint64_t structures = 0;
  do {
    step(thread);
    ++structures;
  } while (thread.clock < until);
  counts_.allocated += thread.clock - thread_.clock;
  counts_.structures += structures;
  thread_ = thread;
}

void Site::allocate(Bytes until) {
  switch (plan_.spec.fate) {
    case Fate::kDropped:
      return repeat(until, [this](Thread& thread) { build(thread, {}); });
    case Fate::kTimed:
      return repeat(until, [this](Thread& thread) {
        expire(thread.clock);
        const Bytes death = thread.clock + draw(plan_.lifetimes, thread.dice);
        const std::size_t slot = ((death.count >> plan_.tick_shift) + 1) & (plan_.slots - 1);
        table_[slot] = build(thread, table_[slot]);
      });
    case Fate::kLiveSet:
      return repeat(until, [this](Thread& thread) {
        const std::size_t slot = plan_.spec.oldest_first ? cursor_ : thread.dice.below(plan_.slots);
        cursor_ = slot + 1 == plan_.slots ? 0 : slot + 1;
        table_[slot] = build(thread, {});
        for (unsigned i = 0; i < plan_.spec.swaps; ++i) swap_entries(thread.dice);
      });
    case Fate::kLeaked:
      return repeat(until, [this](Thread& thread) {
        const std::size_t slot = cursor_++ % kMostChains;
        table_[slot] = build(thread, table_[slot]);
      });
  }
}

void Site::expire(Bytes clock) {
  const std::uint64_t tick = clock.count >> plan_.tick_shift;
  if (plan_.spec.fate != Fate::kTimed || tick == cursor_) return;
  if (tick - cursor_ > plan_.slots) cursor_ = tick - plan_.slots;
  while (cursor_ < tick) table_[++cursor_ & (plan_.slots - 1)] = nullptr;
}

// Two threads that swap in one table may leave an entry in both places, which harms nothing.
void Site::swap_entries(Dice& dice) {
  Field<Any>& one = table_[dice.below(plan_.slots)];
  Field<Any>& other = table_[dice.below(plan_.slots)];
  const Ref<Any> held = one;
  one = other;
  other = held;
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
