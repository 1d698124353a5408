// prefetch.h: asks for memory early, since tracing is mostly waiting for it.
//
// Invariant "only hints": a prefetch changes when memory arrives and never what is done with it.
// The line that items wait in changes only their order, and gives back those that it has not
// finished.
#pragma once

#include <array>

#include "heapling/gc/cluster.h"
#include "heapling/gc/work.h"

namespace heapling::core {

constexpr Words kLineWords = words_in(64_B);
// How far ahead to prefetch when memory is likely to be read in order.
constexpr Words kLookAhead = 12 * kLineWords;

inline void prefetch_lines(Object from, Words size) {
  for (Words word = 0; word < size; word += kLineWords) {
    __builtin_prefetch(address_of(from.offset + word));
  }
}

// For an object that has itself been prefetched: asks for the start of its cluster.
inline void prefetch_neighbours(Object object, Words each) {
  const Header header = object.header();
  if (header.shape() != Shape::kFields || object.forwardee(header)) return;
  for_each_field(object, header, [&](auto slot) {
    if (Cluster::same_page(object, slot.target())) prefetch_lines(slot.target(), each);
  });
}

// A cluster that reaches a third member is likely to go on, in a run too short for the processor's
// own prefetcher to catch.
inline void prefetch_ahead(Object member, std::size_t earlier_members) {
  if (earlier_members == 2) prefetch_lines(member, kLookAhead);
  if (earlier_members >= 2) __builtin_prefetch(address_of(member.offset + kLookAhead));
}

// Passes work from the stack down an assembly line, so that the cache misses of many items overlap:
//   start(work)   prefetches it; or deals with it at once, and returns false
//   look(work)    some items later, prefetches what it points to
//   finish(work)  as many later again, does it
// Each may push more work, and takes its cost from `budget`. At 0 the line is left to run empty; if
// even that costs too much, as with large arrays, the rest goes back on the stack.
[[gnu::always_inline]] inline void trace_in_stages(Packet& stack, std::ptrdiff_t& budget,
                                                   auto start, auto look, auto finish) {
  constexpr std::size_t kLength = 32;
  std::array<Work, kLength> line;
  std::size_t started = 0;
  std::size_t looked = 0;
  std::size_t finished = 0;
  while (budget > -kBatchSize) {
    for (; started < finished + kLength && budget > 0 && !stack.empty(); --budget) {
      const Work work = stack.back();
      stack.pop_back();
      if (start(work)) line[started++ % kLength] = work;
    }
    if (finished == started) return;
    while (looked < std::min(started, finished + (kLength / 2))) look(line[looked++ % kLength]);
    finish(line[finished++ % kLength]);
  }
  while (started > finished) stack.push_back(line[--started % kLength]);
}

}  // namespace heapling::core
