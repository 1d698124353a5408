// A young cycle pays only for what is young or new. Each test counts the roots that it visits.
#include <algorithm>
#include <deque>
#include <optional>
#include <random>

#include "catch.h"
#include "concurrent.h"

namespace heapling::test {
namespace {

// Collects until what is live is old, and then once more.
std::uint64_t roots_of_a_settled_cycle(Mutator& m) {
  m.collect();
  m.collect(CycleKind::kYoung);
  Log<CycleEnded> log{m.heap()};
  m.collect(CycleKind::kYoung);
  return log.stop().back().roots;
}

TEMPLATE_TEST_CASE("a young cycle visits only the handles near one that is young", "", Global<Node>,
                   Weak<Node>) {
  Settings settings = scheduled(1);
  settings.tuning.min_tenuring_age = settings.tuning.max_tenuring_age = 3;
  settings.wholesale_promotion = false;
  Heap heap{settings};
  heap.run([](Mutator& m) {
    const Root old{m, m.make<Node>()};
    std::vector<TestType> handles(20'000, TestType{m, old});
    CHECK(roots_of_a_settled_cycle(m) == 1);

    const Root young{m, m.make<Node>(nullptr, 7)};
    handles[12'345].set(m, young);
    Log<CycleEnded> log{m.heap()};
    for (int i = 0; i < 5; ++i) {
      m.collect(CycleKind::kYoung);
      REQUIRE(handles[12'345].get(m) == young.get());
    }
    std::vector<std::uint64_t> roots;
    for (const CycleEnded& cycle : log.stop()) roots.push_back(cycle.roots);
    CHECK(roots == std::vector<std::uint64_t>{258, 258, 258, 2, 2});
  });
}

TEST_CASE("sleeping threads cost a young cycle nothing, and do not shrink the TLABs of others") {
  constexpr unsigned kSleepers = 200;
  Heap heap{scheduled(GENERATE(1, 2), 4_MiB)};
  Rendezvous asleep{heap, kSleepers + 1};
  Rendezvous awake{heap, kSleepers + 1};
  heap.run([&](Mutator& m) {
    const auto desired_tlab = [&] {
      make_garbage(m, 4_MiB);
      return heap.statistics().threads.front().desired_tlab;
    };
    const Bytes alone = desired_tlab();
    std::vector<Thread> threads(kSleepers);
    for (Thread& thread : threads) {
      thread = heap.spawn("", [&](Mutator& own) {
        const Root mine{own, list(own, 3)};
        asleep.arrive_and_wait(own);
        awake.arrive_and_wait(own);
        REQUIRE(sum(mine) == sum_to(3));
      });
    }
    asleep.arrive_and_wait(m);
    m.sleep(Seconds{0.01});
    CHECK(desired_tlab() >= alone / 2);
    CHECK(roots_of_a_settled_cycle(m) == 0);
    CHECK(heap.parts().safepoint.active_count() == 1);
    awake.arrive_and_wait(m);
  });
}

TEST_CASE("a parked fiber is scanned while its roots are young, and then no more") {
  Settings settings = scheduled(1);
  settings.tuning.min_tenuring_age = settings.tuning.max_tenuring_age = 2;
  settings.wholesale_promotion = false;
  Heap heap{settings};
  Rendezvous end{heap, 2};
  Log<CycleEnded> log{heap};
  heap.run([&](Mutator& m) {
    Fiber parked = m.spawn([&](Mutator& own) {
      const Root mine{own, list(own, 3)};
      end.arrive_and_wait(own);
      CHECK(sum(mine) == sum_to(3));
    });
    m.yield();
    for (int i = 0; i < 4; ++i) m.collect(CycleKind::kYoung);
    end.arrive_and_wait(m);
  });
  std::vector<std::uint64_t> roots;
  for (const CycleEnded& cycle : log.stop()) roots.push_back(cycle.roots);
  CHECK(roots == std::vector<std::uint64_t>{1, 1, 0, 0});
}

TEST_CASE("a deep stack is paid for with a larger nursery") {
  const auto young_cycles = [](std::size_t depth) {
    Heap heap{{.max_size = 128_MiB, .schedule = 1}};
    return heap.run([&](Mutator& m) {
      ValueStack stack{m, depth};
      stack.set_top(stack.limit());
      for (int i = 0; i < 40'000; ++i) m.make_uninitialized_array<std::byte>(8000);
      return heap.statistics().cycles.young;
    });
  };
  CHECK(young_cycles(10) > 70);
  CHECK(young_cycles(200'000) < 10);
}

TEST_CASE("young cycles that the program asks for do not each cost a region") {
  Heap heap{{.max_size = 256_MiB, .schedule = 1}};
  heap.run([&](Mutator& m) {
    const Root first{m, list(m, 100'000)};
    m.collect(CycleKind::kYoung);
    Root head{m, list(m, 100'000)};
    REQUIRE(heap.statistics().cycles.promotions != 0);
    for (int i = 0; i < 100; ++i) {
      head = m.make<Node>(head);
      m.collect(CycleKind::kYoung);
    }
    CHECK(heap.statistics().usage.used() < 12_MiB);
  });
}

// A search from the newest Root would take a trillion steps.
TEST_CASE("Roots may be destroyed oldest first, in linear time") {
  Heap heap{{.max_size = 4_MiB}};
  heap.run([](Mutator& m) {
    const Root outer{m, m.make<Node>()};
    std::deque<Root<Node>> roots;
    for (int i = 0; i < 1'000'000; ++i) roots.emplace_back(m, outer);
    while (!roots.empty()) roots.pop_front();
    CHECK(m.state().roots->next == nullptr);
  });
}

TEST_CASE("Roots that are made and destroyed in any order all stay roots") {
  Heap heap{verified()};
  heap.run([](Mutator& m) {
    std::minstd_rand random{1};
    std::vector<std::optional<Root<Node>>> roots(8);
    for (int i = 0; i < 3000; ++i) {
      const std::size_t index = random() % roots.size();
      if (roots[index]) {
        REQUIRE(roots[index]->get()->value == static_cast<std::int64_t>(index));
        roots[index].reset();
      } else {
        roots[index].emplace(m, m.make<Node>(nullptr, static_cast<std::int64_t>(index)));
      }
      std::ptrdiff_t linked = 0;
      for (const auto* link = m.state().roots; link != nullptr; link = link->next) ++linked;
      REQUIRE(linked ==
              std::ranges::count_if(roots, [](const auto& it) { return it.has_value(); }));
      if (i % 100 == 0) m.collect(CycleKind::kYoung);
    }
  });
}

}  // namespace
}  // namespace heapling::test
