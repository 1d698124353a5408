#include "heapling/gc/concurrent/shared_bump_allocator.h"

#include <algorithm>

#include "heapling/heuristics/large_objects.h"

namespace heapling::core {

Range SharedBumpAllocator::allocate_in(Region* region, Words least, Words most) {
  if (region == nullptr) return {};
  Offset top = region->used_end();
  while (region->end - top >= least) {
    const Words end = top + std::min<Words>(most, region->end - top);
    scheduler_.step();
    // Pairing "top": acquires memory that give_back() released after writing in it.
    if (region->top.compare_exchange_weak(top, static_cast<Offset>(end),
                                          std::memory_order_acquire)) {
      return {.begin = top, .end = end};
    }
  }
  return {};
}

Range SharedBumpAllocator::allocate(Words least, Words most) {
  Region* current = current_.load(std::memory_order_acquire);
  if (const Range range = allocate_in(current, least, most)) return range;
  if (regions_.free() == Bytes{}) return {};
  const std::scoped_lock guard{lock_};
  current = current_.load(std::memory_order_acquire);
  if (const Range range = allocate_in(current, least, most)) return range;
  const Bytes joined = room_for_several(bytes_in(least), regions_.size_of(1), regions_.size());
  Region* fresh = regions_.take(age_, taker_, words_in(joined));
  if (fresh == nullptr && joined > regions_.size_of(1)) fresh = regions_.take(age_, taker_, least);
  const Range range = allocate_in(fresh, least, most);
  // One large object should not cost the small ones the rest of their region.
  const auto room = [](const Region* it) { return it != nullptr ? it->end - it->used_end() : 0; };
  if (room(fresh) > room(current)) current_.store(fresh, std::memory_order_release);
  return range;
}

void SharedBumpAllocator::give_back(Range unused) {
  if (!unused) return;
  auto top = static_cast<Offset>(unused.end);
  const auto begin = static_cast<Offset>(unused.begin);
  fill(unused.begin, unused.end);
  scheduler_.step();
  // Pairing "top": releases what was written here to whoever takes this memory next.
  regions_.of(begin).top.compare_exchange_strong(top, begin, std::memory_order_release);
}

}  // namespace heapling::core
