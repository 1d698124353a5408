// Each kind of cycle, and each way through one.
#include <set>

#include "catch.h"
#include "objects.h"

namespace heapling::test {
namespace {

using enum Phase;

std::vector<Phase> phases_of(Stepper& steps, CycleKind kind) {
  std::vector<Phase> phases;
  steps.start(kind);
  while (const std::optional<Phase> phase = steps.step()) phases.push_back(*phase);
  return phases;
}

// Old regions that are each a fifth live, so that a major cycle wants to evacuate them.
Ref<Node> sparse_old_list(Mutator& m, std::int64_t length) {
  Root<Node> head{m};
  for (std::int64_t i = 1; i <= length; ++i) {
    head = m.make<Node>(head, i);
    m.make_array<std::byte>(88);
  }
  return head;
}

TEST_CASE("a cycle can be stepped phase by phase") {
  Heap heap{verified()};
  heap.run([](Mutator& m) {
    Stepper steps{m};
    const Root head{m, sparse_old_list(m, 2000)};
    CHECK(phases_of(steps, CycleKind::kMajor) ==
          std::vector{kInitMark, kMark, kFinalMark, kSelect, kFlip, kEvacuate, kCleanup, kReset});
    CHECK(phases_of(steps, CycleKind::kYoung) == std::vector{kFlip, kEvacuate, kCleanup});
    const Weak to_old{m, head};
    CHECK(phases_of(steps, CycleKind::kYoung) == std::vector{kFlip, kEvacuate, kCleanup});
    const Weak to_young{m, m.make<Node>()};
    CHECK(phases_of(steps, CycleKind::kYoung) ==
          std::vector{kFlip, kEvacuate, kFinalEvacuate, kForwardWeak, kCleanup});
    CHECK(phases_of(steps, CycleKind::kFull) == std::vector{kFull});
    CHECK(sum(head) == sum_to(2000));
  });
}

TEST_CASE("each step is the next one, while another thread looks at the heap") {
  Heap heap{scheduled(GENERATE(1, 2, 3))};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    CHECK_THROWS_AS(m.collect(), UsageError);
    bool done = false;
    Thread looker = heap.spawn("looker", [&](Mutator& other) {
      while (!done) {
        heap.locate(nullptr);
        other.sleep(Seconds{200e-9});
      }
    });
    for (int i = 0; i < 100; ++i) {
      CHECK(phases_of(steps, CycleKind::kYoung) == std::vector{kFlip, kEvacuate, kCleanup});
    }
    done = true;
  });
}

TEST_CASE("cycles that free nothing while the live data grows are not held against the next") {
  Heap heap{{.max_size = 4_MiB, .mode = Mode::kSingle, .schedule = 1}};
  heap.run([&](Mutator& m) {
    const Root kept{m, m.make_array<Field<ByteArray>>(8)};
    for (std::size_t i = 0; i < 8; ++i) {
      kept[i] = m.make_array<std::byte>(200'000);
      m.collect();
    }
    const Stepper no_triggers{m};
    make_garbage(m, 6_MiB);
  });
  CHECK(heap.statistics().cycles.full == 0);
}

TEST_CASE("every kind of cycle moves live objects and frees the rest") {
  const Mode mode = GENERATE(Mode::kGenerational, Mode::kSingle);
  const CycleKind kind = GENERATE(CycleKind::kYoung, CycleKind::kMajor, CycleKind::kFull);
  Heap heap{verified(8_MiB, mode)};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    make_garbage(m, 128_KiB);
    const Root head{m, sparse_old_list(m, 10'000)};
    const std::uint32_t place = place_of(head->next);
    steps.start(kind);
    steps.finish();
    CHECK(sum(head) == sum_to(10'000));
    CHECK(place_of(head->next) != place);
    CHECK(heap.statistics().usage.used() <= 384_KiB);
  });
}

TEST_CASE("a major cycle is abbreviated when its garbage is whole regions") {
  Heap heap{verified(8_MiB, Mode::kSingle)};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Root head{m, list(m, 10)};
    const std::uint32_t place = place_of(head);
    make_garbage(m, 4_MiB);
    CHECK(phases_of(steps, CycleKind::kMajor) ==
          std::vector{kInitMark, kMark, kFinalMark, kSelect, kCleanup, kReset});
    CHECK(place_of(head) == place);
    CHECK(heap.statistics().usage.used() == heap.settings().region_size);
    CHECK(heap.statistics().cycles.abbreviated == 1);
    CHECK(heap.statistics().live == Bytes{10 * 24});
  });
}

TEST_CASE("young cycles run in the middle of marking, and lose nothing of the snapshot") {
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Root old{m, list(m, 100)};
    steps.start(CycleKind::kMajor);
    steps.run_through(kInitMark);
    for (int i = 0; i < 3; ++i) {
      old->next = m.make<Node>(old->next, 1);
      steps.start(CycleKind::kYoung);
      steps.run_through(kCleanup);
    }
    steps.run_through(kMark);
    steps.finish();
    CHECK(sum(old) == sum_to(100) + 3);
    CHECK(heap.statistics().cycles.young_during_marking == 3);
  });
}

TEST_CASE("survivors age by region and are promoted at the threshold") {
  Settings settings = verified();
  settings.tuning.adaptive_tenuring = false;
  settings.tuning.fixed_tenuring_age = 3;
  settings.wholesale_promotion = false;
  const std::size_t length = GENERATE(4, 20'000);  // the second is humongous
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    const Root array{m, m.make_array<Field<Node>>(length)};
    for (int age = 0; age < 5; ++age) {
      CHECK(is_old(array) == (age >= 3));
      array[age % 4] = list(m, 10);
      m.collect(CycleKind::kYoung);
    }
    for (int i = 0; i < 4; ++i) CHECK(sum(array[i]) == sum_to(10));
  });
}

TEST_CASE("a young generation that survives is promoted without copying, until it stops") {
  Heap heap{{.max_size = 64_MiB, .schedule = 1}};
  Log<CycleEnded> log{heap};
  heap.run([&](Mutator& m) {
    Root<Node> head{m};
    for (int i = 1; i <= 1'000'000; ++i) {
      head = m.make<Node>(head, 1);
      if (i % 10'000 == 0) m.sleep(Seconds{1e-3});
    }
    CHECK(heap.statistics().cycles.promotions > 0);
    const std::uint64_t young_cycles = heap.statistics().cycles.young;
    make_garbage(m, 1_GiB);
    CHECK(heap.statistics().cycles.young > young_cycles + 20);
    CHECK(sum(head) == 1'000'000);
  });
  Bytes copied;
  for (const CycleEnded& cycle : log.stop()) copied += cycle.copied;
  CHECK(copied < Bytes{24'000'000 * 2 / 3});
}

TEST_CASE("a humongous object is freed by any cycle, and moved only by a full one") {
  Heap heap{
      {.max_size = 8_MiB, .nursery_size = 6_MiB, .wholesale_promotion = false, .verify = true}};
  heap.run([&](Mutator& m) {
    m.make_uninitialized_array<std::byte>(2'000'000);
    Root array{m, m.make_array<Field<Node>>(200'000)};
    array[199'999] = list(m, 3);
    const std::uint32_t place = place_of(array);
    m.collect(CycleKind::kYoung);
    CHECK(heap.statistics().usage.used() < 1536_KiB);
    m.collect(CycleKind::kMajor);
    CHECK(place_of(array) == place);
    m.collect(CycleKind::kFull);
    CHECK(place_of(array) < place);
    CHECK(sum(array[199'999]) == 6);
    array = nullptr;
    m.collect(CycleKind::kMajor);
    CHECK(heap.statistics().usage.used() == Bytes{});
  });
}

TEST_CASE("a failure at the start of any phase leaves a whole heap") {
  const Phase phase = GENERATE(kInitMark, kMark, kFinalMark, kSelect, kFlip, kEvacuate,
                               kFinalEvacuate, kForwardWeak, kCleanup, kReset, kRelabel);
  const bool full = GENERATE(false, true);
  CAPTURE(name_of(phase), full);
  const std::int64_t length = phase == kRelabel ? 20'000 : 200;  // only the first is promoted whole
  Settings settings = scheduled(static_cast<std::uint64_t>(phase), 4_MiB);
  settings.tuning.immediate_percent = 100;
  (full ? settings.faults.full_at : settings.faults.degenerate_at) = phase;
  Heap heap{settings};
  on_threads(heap, 2, [&](Mutator& m, unsigned) {
    const Root head{m, list(m, length)};
    const Weak weak{m, head};
    for (const CycleKind kind : {CycleKind::kYoung, CycleKind::kMajor, CycleKind::kYoung}) {
      const Root sparse{m, sparse_old_list(m, 600)};
      const Weak dead{m, list(m, 1)};
      m.collect(kind);
      m.collect(CycleKind::kMajor);
      CHECK(sum(sparse) == sum_to(600));
      CHECK(!dead.get(m));
    }
    CHECK(sum(weak.get(m)) == sum_to(length));
  });
  const CycleCounts counts = heap.statistics().cycles;
  CHECK((full ? counts.full : counts.degenerated) > 0);
}

TEST_CASE("failing the Nth copy loses nothing, whichever it is") {
  for (std::uint64_t n = 1; n <= 200; ++n) {
    Settings settings = scheduled(n, 1_MiB);
    settings.gc_threads = 2;
    settings.mode = n % 4 == 0 ? Mode::kSingle : Mode::kGenerational;
    settings.tuning.immediate_percent = 100;
    settings.faults.fail_copy_at = n;
    Heap heap{settings};
    std::int64_t total = 0;
    on_threads(heap, 4, [&](Mutator& m, unsigned) {
      // One request copies a whole cluster. A long array's elements each need their own.
      const Root lists{m, m.make_array<Field<Node>>(100)};
      for (std::size_t i = 0; i < 100; ++i) lists[i] = sparse_old_list(m, 2);
      for (int round = 0; round < 2; ++round) {
        m.collect(CycleKind::kYoung);
        for (std::size_t i = 0; i < 100; ++i) total += sum(lists[i]);
      }
    });
    CAPTURE(n);
    REQUIRE(total == 800 * sum_to(2));
    REQUIRE(heap.statistics().cycles.failed_evacuations == 1);
  }
}

TEST_CASE("an endless run of young cycles does not starve marking") {
  Settings settings = scheduled(GENERATE(1, 2, 3), 8_MiB);
  settings.verify = false;
  settings.region_size = 32_KiB;
  settings.nursery_size = 64_KiB;
  settings.wholesale_promotion = false;
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    const Root head{m, list(m, 100'000)};
    bool marked = false;
    Thread asker = heap.spawn("asker", [&](Mutator& other) {
      other.collect();
      marked = true;
    });
    while (!marked && heap.now() < Seconds{1}) make_garbage(m, 4_KiB);
    CHECK(marked);
  });
  const CycleCounts counts = heap.statistics().cycles;
  CHECK(counts.young_during_marking > 0);
  CHECK(counts.full + counts.degenerated == 0);
}

TEST_CASE("mutators assist when no worker has a processor") {
  Heap heap{scheduled(1, 16_MiB)};
  Rendezvous together{heap, 16};
  on_threads(heap, 16, [&](Mutator& m, unsigned) {
    const Root head{m, list(m, 5000)};
    together.arrive_and_wait(m);
    make_garbage(m, 2_MiB);
  });
  const Statistics figures = heap.statistics();
  CHECK(figures.total.assisting > Seconds{});
  CHECK(figures.cycles.full + figures.cycles.degenerated == 0);
}

TEST_CASE("the passive heuristic stops the world for everything") {
  Settings settings = verified(2_MiB);
  settings.heuristics = Heuristics::kPassive;
  Heap heap{settings};
  Log<PhaseEnded> log{heap};
  heap.run([](Mutator& m) {
    const Root head{m, list(m, 100)};
    make_garbage(m, 10_MiB);
    m.collect();
    CHECK(sum(head) == sum_to(100));
  });
  std::set<Phase> seen;
  for (const PhaseEnded& phase : log.stop()) seen.insert(phase.phase);
  CHECK(seen == std::set{kDegenerated, kFull});
}

TEST_CASE("memory is committed lazily, and given back when idle") {
  Heap heap{scheduled(1, 64_MiB)};
  CHECK(heap.statistics().usage.committed == Bytes{});
  heap.run([&](Mutator& m) {
    m.make_array<std::byte>(20'000'000);
    m.collect();
    CHECK(heap.statistics().usage.committed > 19_MiB);
    m.sleep(Seconds{4});
    CHECK(heap.statistics().usage.committed > 19_MiB);
    m.sleep(Seconds{2});
    CHECK(heap.statistics().usage.committed == Bytes{});
    CHECK(sum(list(m, 1000)) == sum_to(1000));
  });
}

}  // namespace
}  // namespace heapling::test
