// Runs the allocator on three loads, and counts its waste and its trips to the shared heap.
#include <algorithm>
#include <utility>
#include <vector>

#include "../verdict.h"
#include ANSWER

namespace {

constexpr std::size_t kObjects = 30'000;

void try_load(Verdict& verdict, const char* name, std::size_t (*size_of)(std::size_t)) {
  SharedHeap heap;
  Allocator allocator;
  std::vector<std::pair<std::size_t, std::size_t>> objects;  // where each begins and ends
  std::size_t used = 0;
  for (std::size_t i = 0; i < kObjects; ++i) {
    const std::size_t address = allocator.allocate(heap, size_of(i));
    objects.emplace_back(address, address + size_of(i));
    used += size_of(i);
  }
  std::ranges::sort(objects);
  const auto overlap = [](auto first, auto next) { return first.second > next.first; };
  if (std::ranges::adjacent_find(objects, overlap) != objects.end() ||
      objects.back().second > heap.carved()) {
    return verdict.add(false, fmt::format("{}: objects overlap, or lie outside the heap", name));
  }
  const double waste = 100.0 * (heap.carved() - used) / heap.carved();
  verdict.add(waste <= 3 && 3 * heap.trips() <= kObjects,
              fmt::format("{}: {:.1f}% wasted, {} trips for {} objects", name, waste, heap.trips(),
                          kObjects));
}

}  // namespace

int main() {
  Verdict verdict;
  try_load(verdict, "small objects", [](std::size_t i) { return 16 + (8 * (i % 13)); });
  try_load(verdict, "every 20th is 12 KiB",
           [](std::size_t i) -> std::size_t { return i % 20 == 0 ? 12 * 1024 : 64; });
  try_load(verdict, "all of 1,000 bytes", [](std::size_t) -> std::size_t { return 1000; });
  return verdict.announce();
}
