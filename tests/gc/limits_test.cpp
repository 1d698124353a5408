// Running out of memory, and of processors.
#include <sched.h>

#include <limits>

#include "catch.h"
#include "heapling/support/platform/sanitizers.h"
#include "objects.h"

namespace heapling::test {
namespace {

struct Kilobyte {
  Field<Kilobyte> next;
  std::array<std::byte, 1012> padding{};
  static constexpr auto fields = heapling::fields(&Kilobyte::next);
};

TEST_CASE("out of memory comes late, soon, and leaves the heap usable") {
  const Mode mode = GENERATE(Mode::kGenerational, Mode::kSingle);
  const Bytes limit = core::kAsan || core::kTsan ? 2_MiB : 64_MiB;
  Heap heap{{.max_size = limit, .mode = mode}};
  heap.run([&](Mutator& m) {
    Root<Kilobyte> head{m};
    std::uint64_t full_before = 0;
    try {
      for (int i = 0;; ++i) {
        if (i % 16 == 0) full_before = heap.statistics().cycles.full;
        head = m.make<Kilobyte>(head);
      }
    } catch (const OutOfMemory& failure) {
      CHECK(failure.request == 1_KiB);
      CHECK(failure.live >= limit * 63 / 64);
      CHECK(failure.limit == limit);
      CHECK_THAT(failure.what(),
                 ContainsSubstring("1024 bytes") && ContainsSubstring(std::to_string(limit.count)));
    }
    const std::uint64_t full = heap.statistics().cycles.full - full_before;
    CHECK((full >= 1 && full <= 3));
    head = nullptr;
    for (int i = 0; i < 10'000; ++i) head = m.make<Kilobyte>(i % 1000 == 0 ? nullptr : head.get());
  });
}

TEST_CASE("filling a heap with live objects takes few cycles for each region") {
  const Mode mode = GENERATE(Mode::kGenerational, Mode::kSingle);
  Heap heap{{.max_size = 1_MiB, .mode = mode, .schedule = 1}};
  CHECK_THROWS_AS(heap.run([](Mutator& m) { list(m, 1'000'000); }), OutOfMemory);
  const CycleCounts counts = heap.statistics().cycles;
  CHECK(counts.major + counts.degenerated + counts.full < 4 * 32);
}

TEST_CASE("an absurd request fails at once and changes nothing") {
  Heap heap{{.max_size = 64_MiB, .sample_interval = 0_B}};
  heap.run([&](Mutator& m) {
    constexpr std::size_t kMost = std::numeric_limits<std::size_t>::max();
    for (const std::size_t size : {kMost, kMost - 7, (kMost / 2) + 1, (64_MiB).count + 1}) {
      CHECK_THROWS_AS(m.make_array<std::byte>(size), std::bad_alloc);
    }
    CHECK_THROWS_AS(m.make_array<Field<Value>>(std::size_t{1} << 61U), std::bad_alloc);
  });
  const Statistics figures = heap.statistics();
  CHECK(figures.cycles.out_of_memory == 5);
  CHECK(figures.pauses == 0);
  CHECK(figures.usage.used() == Bytes{});
  CHECK(heap.profile().rows.empty());
}

TEST_CASE("a thread that waits for memory is served before those that keep allocating") {
  for (std::uint64_t schedule = 1; schedule <= 20; ++schedule) {
    Settings settings = scheduled(schedule, 1_MiB);
    settings.verify = false;
    Heap heap{settings};
    bool served = false;
    on_threads(heap, 5, [&](Mutator& m, unsigned index) {
      const Root head{m, list(m, 1000)};
      if (index == 0) {
        make_garbage(m, 1_MiB);
        CHECK_NOTHROW(m.make_array<std::byte>(800'000));
        served = true;
      }
      while (!served) make_garbage(m, 4_KiB);
    });
  }
}

TEST_CASE("fragmentation escalates to a full collection") {
  Heap heap{verified(2_MiB, Mode::kSingle)};
  Log<CycleEnded> log{heap};
  heap.run([&](Mutator& m) {
    const Stepper no_triggers{m};
    // Humongous, so that no concurrent cycle can close the gaps between them.
    const Root pins{m, m.make_array<Field<ByteArray>>(28)};
    for (std::size_t i = 0; i < 28; ++i) pins[i] = m.make_array<std::byte>(60'000);
    for (std::size_t i = 0; i < 28; i += 2) pins[i] = nullptr;
    CHECK(m.make_array<std::byte>(800'000)->size() == 800'000);
    log.stop();
  });
  const std::vector<CycleEnded>& cycles = log.stop();
  REQUIRE(cycles.size() == 3);
  CHECK((cycles[0].kind == CycleKind::kMajor && !cycles[0].degenerated));
  CHECK(cycles[1].degenerated);
  CHECK(cycles[2].kind == CycleKind::kFull);
  CHECK(cycles[2].copied >= Bytes{60'000} * 13);
}

TEST_CASE("arrays just over 256 KiB do not each take a large region") {
  Heap heap{{.max_size = 16_MiB, .region_size = 1_MiB, .verify = true}};
  heap.run([](Mutator& m) {
    const Root all{m, m.make_array<Field<RefArray<Node>>>(40)};
    for (std::size_t i = 0; i < 40; ++i) {
      all[i] = m.make_array<Field<Node>>(66'000);
      all[i][65'999] = list(m, 2);
    }
    m.collect();
    for (std::size_t i = 0; i < 40; ++i) CHECK(sum(all[i][65'999]) == 3);
  });
}

TEST_CASE("a policy that throws stops the heap, and every thread hears why") {
  struct Faulty final : Policy {
    Faulty(const Settings& settings, bool early) : Policy(settings), in_trigger(early) {}
    Trigger trigger(const Outlook& /*heap*/) const override {
      if (in_trigger) throw std::domain_error{"a faulty rule"};
      return Decision{.rule = Rule::kAlways};
    }
    bool take(const Candidate& /*region*/, const CollectionSet& /*chosen*/,
              const CollectionSetInputs& /*heap*/) const override {
      throw std::domain_error{"a faulty rule"};
    }
    bool in_trigger;
  };
  const bool in_trigger = GENERATE(false, true);
  Settings settings = verified();
  settings.tuning.immediate_percent = 100;
  Heap heap{settings,
            [&](const Settings& given) { return std::make_unique<Faulty>(given, in_trigger); }};
  const auto allocate_for_ever = [](Mutator& m, unsigned) {
    for (Root<Node> head{m};;) head = list(m, 100);
  };
  CHECK_THROWS_WITH(on_threads(heap, 2, allocate_for_ever), "a faulty rule");
}

TEST_CASE("eight mutators on one processor complete a hundred cycles") {
  cpu_set_t all;
  cpu_set_t one;
  sched_getaffinity(0, sizeof all, &all);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  Heap heap{{.max_size = 2_MiB, .nursery_size = 128_KiB}};
  std::atomic<std::int64_t> total = 0;
  on_threads(heap, 8, [&](Mutator& m, unsigned) {
    const Root head{m, list(m, 100)};
    while (heap.statistics().cycles.young < 100) make_garbage(m, 16_KiB);
    total += sum(head);
  });
  sched_setaffinity(0, sizeof all, &all);
  CHECK(total == 8 * sum_to(100));
}

TEST_CASE("a thousand threads share a small heap") {
  const unsigned count = core::kAsan || core::kTsan ? 100 : 1000;
  Heap heap{{.max_size = 16_MiB}};
  Rendezvous together{heap, count};
  std::atomic<std::int64_t> total = 0;
  on_threads(heap, count, [&](Mutator& m, unsigned) {
    const Root head{m, list(m, 100)};
    together.arrive_and_wait(m);
    make_garbage(m, 256_KiB);
    total += sum(head);
  });
  CHECK(total == count * sum_to(100));
  CHECK(heap.statistics().cycles.full == 0);
}

}  // namespace
}  // namespace heapling::test
