// Regions, and the ranges that threads take from them.
#include "heapling/gc/concurrent/regions.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "catch.h"
#include "heapling/gc/concurrent/regulator/committer.h"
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
    heap.regions.release({heap.regions.all()[index].bounds()}, state::kYoung);
  };
  const auto take = [&](Bytes size) {
    return heap.regions.take(0, Taker::kMutator, words_in(size), true);
  };
  for (const std::size_t index : {1, 3, 5}) release(index);
  CHECK(take(40_KiB) == nullptr);
  release(4);
  CHECK(take(90_KiB) == &heap.regions.all()[3]);
  CHECK(heap.regions.free() == 32_KiB);
}

TEST_CASE("only pages of 64 KiB that are wholly free are given back, and not the next to be used") {
  SmallHeap heap;
  Committer committer{*heap.scheduler, heap.regions};
  while (const Region* region = heap.regions.take(0, Taker::kMutator)) {
    *address_of(region->begin) = std::byte{42};
  }
  const auto give_back = [&](std::initializer_list<std::size_t> indices) {
    for (const std::size_t index : indices) {
      heap.regions.release({heap.regions.all()[index].bounds()}, state::kYoung);
    }
    return committer.uncommit(Seconds{1}, 1_MiB);
  };
  CHECK(give_back({0, 1}) == 0_KiB);
  CHECK(give_back({8, 11}) == 0_KiB);
  CHECK(give_back({9}) == 64_KiB);
  CHECK(*address_of(heap.regions.all()[10].begin) == std::byte{42});
  CHECK(give_back({10}) == 64_KiB);
  CHECK(heap.regions.usage().committed == 384_KiB);
}

TEST_CASE("the memory that is made resident for a large object is the run that it will get") {
  SmallHeap heap;
  Committer committer{*heap.scheduler, heap.regions};
  for (int i = 0; i < 3; ++i) heap.regions.take(0, Taker::kMutator);
  heap.regions.release({heap.regions.all()[1].bounds()}, state::kYoung);
  CHECK(committer.missing_for(words_in(1_MiB)).empty());
  const std::span memory = committer.missing_for(words_in(90_KiB));
  committer.commit(memory);
  CHECK(committer.missing_for(words_in(90_KiB)).empty());
  const Region* region = heap.regions.take(0, Taker::kMutator, words_in(90_KiB), true);
  CHECK(memory.data() == address_of(region->begin));
  CHECK(memory.size() == bytes_in(region->size()).count);
}

TEST_CASE("a region may be taken while the kernel takes back others, but not that one") {
  for (std::uint64_t schedule = 1; schedule <= 40; ++schedule) {
    SmallHeap heap{schedule};
    Committer committer{*heap.scheduler, heap.regions};
    std::atomic<bool> done = false;
    const auto giver = heap.scheduler->start("", [&] {
      while (!done) {
        committer.uncommit(Seconds{1}, 1_MiB, true);
        heap.scheduler->relax();
      }
    });
    bool intact = true;
    for (int i = 0; i < 100; ++i) {
      const Region* region = heap.regions.take(kOldAge, Taker::kCollector);
      *address_of(region->begin) = std::byte{42};
      heap.scheduler->relax();
      intact = intact && *address_of(region->begin) == std::byte{42};
      heap.regions.release({region->bounds()}, state::kOld);
    }
    done = true;
    CHECK(intact);
  }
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
