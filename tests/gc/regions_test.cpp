// Regions, and the ranges that threads take from them.
#include "heapling/gc/concurrent/regions.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "catch.h"
#include "heapling/gc/concurrent/shared_bump_allocator.h"

namespace heapling::core {
namespace {

struct SmallHeap {
  explicit SmallHeap(std::uint64_t schedule = 1)
      : scheduler(make_deterministic_scheduler(schedule)) {}

  Settings settings = resolve({.max_size = 512_KiB, .region_size = 32_KiB});
  std::unique_ptr<Scheduler> scheduler;
  Regions regions{settings, *scheduler};
};

TEST_CASE("mutators leave the reserve to the collector") {
  SmallHeap heap;
  heap.regions.set_reserve(64_KiB);
  while (heap.regions.take(0, Taker::kMutator) != nullptr) {
  }
  CHECK(heap.regions.usage().young == 448_KiB);
  CHECK(heap.regions.take(kOldAge, Taker::kCollector) != nullptr);
  CHECK(heap.regions.take(kOldAge, Taker::kCollector) != nullptr);
  CHECK(heap.regions.take(kOldAge, Taker::kCollector) == nullptr);
  CHECK(heap.regions.usage().old == 64_KiB);
}

TEST_CASE("a humongous object needs free regions that are adjacent") {
  SmallHeap heap;
  while (heap.regions.take(0, Taker::kMutator) != nullptr) {
  }
  const auto release = [&](std::size_t index) {
    std::erase(heap.regions.young(), &heap.regions.all()[index]);
    heap.regions.release({&heap.regions.all()[index]});
  };
  const auto take = [&](Bytes size) {
    return heap.regions.take(0, Taker::kMutator, words_in(size), Region::Use::kHumongous);
  };
  for (const std::size_t index : {1, 3, 5}) release(index);
  CHECK(take(40_KiB) == nullptr);
  release(4);
  CHECK(take(90_KiB) == &heap.regions.all()[3]);
  CHECK(heap.regions.free() == 32_KiB);
}

TEST_CASE("only pages of 64 KiB that are wholly free are given back") {
  SmallHeap heap;
  std::vector<Region*> taken;
  for (int i = 0; i < 4; ++i) {
    taken.push_back(heap.regions.take(0, Taker::kMutator));
    *address_of(taken.back()->begin) = std::byte{42};
  }
  heap.regions.young().clear();
  const auto give_back = [&](const RegionList& regions) {
    heap.regions.release(regions);
    for (int i = 0; i < 4; ++i) heap.regions.uncommit_one(Seconds{1});
    return heap.regions.usage().committed;
  };
  CHECK(give_back({taken[0], taken[3]}) == 128_KiB);
  CHECK(give_back({taken[1]}) == 64_KiB);
  CHECK(*address_of(taken[2]->begin) == std::byte{42});
  CHECK(give_back({taken[2]}) == 0_KiB);
}

TEST_CASE("threads that race for memory, and give some back, never get the same word") {
  unsigned interleaved = 0;
  for (std::uint64_t schedule = 1; schedule <= 30; ++schedule) {
    SmallHeap heap{schedule};
    SharedBumpAllocator area{heap.regions, *heap.scheduler, Taker::kMutator, 0};
    std::vector<std::tuple<Words, Words, int>> kept;
    {
      std::vector<std::unique_ptr<Scheduler::Task>> threads;
      for (int thread = 0; thread < 3; ++thread) {
        threads.push_back(heap.scheduler->start("", [&, thread] {
          for (int i = 0; i < 40; ++i) {
            const Range got = area.allocate(200, 500);
            area.give_back({got.begin + 100, got.end});
            kept.emplace_back(got.begin, got.begin + 100, thread);
          }
        }));
      }
    }
    const auto by_thread = [](const auto& one, const auto& other) {
      return std::get<2>(one) != std::get<2>(other);
    };
    interleaved += std::ranges::adjacent_find(kept, by_thread) - kept.begin() < 39 ? 1 : 0;
    std::ranges::sort(kept);
    REQUIRE(std::ranges::adjacent_find(kept, [](const auto& one, const auto& next) {
              return std::get<1>(one) > std::get<0>(next);
            }) == kept.end());
  }
  CHECK(interleaved > 15);
}

}  // namespace
}  // namespace heapling::core
