// Stopping the world, and the requests that race with it.
#include <algorithm>
#include <array>
#include <functional>
#include <latch>

#include "catch.h"
#include "concurrent.h"
#include "objects.h"

namespace heapling::test {
namespace {

using enum Phase;

TEST_CASE("a pause reaches threads that poll, and does not wait for those that block") {
  Heap heap{verified()};
  std::latch ready{64};
  std::latch released{1};
  std::atomic<bool> collected = false;
  std::atomic<std::int64_t> total = 0;
  on_threads(heap, 65, [&](Mutator& m, unsigned index) {
    const Root head{m, list(m, 10)};
    if (index == 64) {
      (Blocking{m}, ready.wait());
      for (const CycleKind kind : {CycleKind::kYoung, CycleKind::kMajor, CycleKind::kFull}) {
        m.collect(kind);
      }
      collected = true;
      released.count_down();
    } else if (index == 0) {
      ready.count_down();
      while (!collected) m.poll();
    } else {
      const Blocking blocking{m};
      ready.count_down();
      released.wait();
    }
    total += sum(head);
  });
  CHECK(total == 65 * sum_to(10));
}

TEST_CASE("threads that wait for memory count as safe") {
  Settings settings = scheduled(1, 1_MiB);
  settings.assists = false;
  Heap heap{settings};
  on_threads(heap, 64,
             [](Mutator& m, unsigned) { m.make_uninitialized_array<std::byte>(500'000); });
  const Statistics figures = heap.statistics();
  CHECK(figures.total.stalled > Seconds{});
  CHECK(figures.total.allocated == Bytes{500'008} * 64);
}

TEST_CASE("a request is not erased by the owner's own write to end") {
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    m.make<Node>();
    heap.parts().request(CycleKind::kYoung);
    heap.parts().safepoint.poke();
    m.state().restore_end();
    m.make<Node>();
    CHECK(heap.statistics().pauses > 0);
  });
}

TEST_CASE("every request is answered, in any order and from any phase") {
  const Phase held_at = GENERATE(kInitMark, kMark, kFinalMark, kSelect, kFlip, kEvacuate,
                                 kFinalEvacuate, kForwardWeak, kCleanup);
  enum Request : std::uint8_t { kFailure, kExplicit, kRegulator, kShutdown };
  std::array order{kFailure, kExplicit, kRegulator, kShutdown};
  std::uint64_t schedule = 0;
  do {
    Settings settings = scheduled(++schedule, 1_MiB);
    settings.tuning.immediate_percent = 100;
    Heap heap{settings};
    std::vector<Thread> threads;
    int answered = 0;
    heap.run([&](Mutator& m) {
      std::optional<Stepper> steps{m};
      const Root head{m, list(m, 100)};
      const Weak weak{m, head};
      make_garbage(m, 512_KiB);
      steps->start(CycleKind::kMajor);
      steps->run_through(held_at);
      const auto post = [&](auto request) {
        threads.push_back(heap.spawn("", [&answered, request](Mutator& other) {
          request(other);
          ++answered;
        }));
      };
      for (const Request request : order) {
        if (request == kFailure) post([](Mutator& t) { t.make_array<std::byte>(900'000); });
        if (request == kExplicit) post([](Mutator& t) { t.collect(); });
        if (request == kRegulator) {
          heap.parts().requests.request(CycleKind::kMajor, {.rule = Rule::kMinimumFree});
        }
        // A heap outlives its threads, so shutting down begins with letting them finish.
        if (request == kShutdown) steps.reset();
        m.sleep(Seconds{1e-6});
      }
    });
    for (Thread& thread : threads) thread.join();
    REQUIRE(answered == 2);
    REQUIRE(heap.now() < Seconds{5});
  } while (std::ranges::next_permutation(order).found);
}

TEST_CASE("a heap can be destroyed in any phase") {
  const Phase phase = GENERATE(kInitMark, kMark, kSelect, kFlip, kEvacuate, kCleanup);
  struct Tally final : Listener {
    void on(const Event& event) override { ended += std::get_if<CycleEnded>(&event) ? 1 : 0; }
    int ended = 0;
  } tally;
  {
    Heap heap{scheduled(1)};
    heap.add_listener(tally);
    heap.run([&](Mutator& m) {
      const Root head{m, list(m, 100)};
      {
        Stepper steps{m};
        steps.start(CycleKind::kMajor);
        steps.run_through(phase);
      }
      heap.parts().requests.stepper = &heap;  // so that no pause takes the cycle further
    });
    CHECK(core::address_space.evacuating == (phase == kFlip || phase == kEvacuate ? 1 : 0));
  }
  CHECK(tally.ended == (phase == kCleanup ? 1 : 0));
  CHECK(core::address_space.evacuating == 0);
}

TEST_CASE("clearing a huge array polls, and no cycle traces what was there before") {
  Heap heap{scheduled(GENERATE(1, 2), 64_MiB)};
  Log<PhaseEnded> log{heap};
  heap.run([&](Mutator& m) {
    const Root head{m, list(m, 10)};
    m.make_array<std::byte>(40'000'000);
    m.collect();  // poisons those regions
    std::atomic<bool> cleared = false;
    std::uint64_t cycles = 0;
    Thread asker = heap.spawn("asker", [&](Mutator& other) {
      for (; !cleared; ++cycles)
        other.collect(cycles % 2 == 0 ? CycleKind::kYoung : CycleKind::kMajor);
    });
    const Root array{m, m.make_array<Field<Node>>(8'000'000)};
    cleared = true;
    CHECK(cycles > 0);
    asker.join();
    CHECK(!array[7'999'999]);
  });
}

TEST_CASE("the same schedule gives the same run, and another a different one") {
  const auto phases = [](std::uint64_t schedule) {
    Heap heap{scheduled(schedule)};
    Log<PhaseEnded> log{heap};
    on_threads(heap, 3, [](Mutator& m, unsigned) {
      const Root head{m, list(m, 5000)};
      make_garbage(m, 2_MiB);
    });
    std::vector<std::tuple<Phase, double, std::uint32_t>> seen;
    for (const PhaseEnded& phase : log.stop()) {
      seen.emplace_back(phase.phase, phase.start.count(), phase.thread);
    }
    return seen;
  };
  const auto first = phases(7);
  CHECK(first.size() > 10);
  const Heap shifts_the_addresses{verified()};
  CHECK((phases(7) == first));
  CHECK((phases(8) != first));
}

}  // namespace
}  // namespace heapling::test
