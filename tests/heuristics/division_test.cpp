// How memory and work are divided: the nursery, the copy reserve and the pacer.
#include "heapling/heuristics/division.h"
#include "catch.h"
#include "heapling/heuristics/hole_reuse.h"
#include "heapling/heuristics/large_objects.h"
#include "heapling/heuristics/nursery.h"
#include "heapling/heuristics/pacer.h"
#include "heapling/heuristics/reserve.h"

namespace heapling {
namespace {

const Settings& heap_of_256_mib() {
  static const Settings kSettings = resolve({.max_size = 256_MiB});
  return kSettings;
}

// One young cycle of 1 ms, at time 0, in which `survivors` of the planned nursery are copied.
const NurseryPlan& after_cycle(Nursery& nursery, Bytes survivors, Bytes room = 200_MiB) {
  nursery.learn({.eden = {.collected = nursery.plan().size, .survived = survivors},
                 .copied = survivors,
                 .work = Seconds{1e-3}});
  nursery.fit(256_MiB, room);
  return nursery.plan();
}

TEST_CASE("the nursery grows until its survivors are a small share of it") {
  Nursery nursery{heap_of_256_mib(), 256_MiB};
  CHECK(nursery.plan().size == 4_MiB);
  for (int i = 0; i < 50; ++i) after_cycle(nursery, 32_KiB);
  CHECK(nursery.plan().size >= 16_MiB);
  CHECK(nursery.plan().size <= 64_MiB);
  for (int i = 0; i < 50; ++i) after_cycle(nursery, {});
  CHECK(nursery.plan().size == 4_MiB);
}

TEST_CASE("the nursery leaves room for its survivors") {
  Nursery nursery{heap_of_256_mib(), 256_MiB};
  for (int i = 0; i < 10; ++i) after_cycle(nursery, nursery.plan().size / 4, 100_MiB);
  CHECK(as_double(nursery.plan().size) == Approx(as_double(90_MiB) / 1.375).epsilon(0.01));
}

TEST_CASE(
    "probes grow rarer while everything survives, and one that finds garbage ends the spell") {
  Nursery nursery{heap_of_256_mib(), 256_MiB};
  for (const double spell : {4e-3, 16e-3, 64e-3, 64e-3}) {
    const NurseryPlan& plan = after_cycle(nursery, 4_MiB);
    CHECK(plan.wholesale);
    CHECK(plan.probe_at.count() == Approx(spell));
    nursery.probe();
  }
  CHECK(!after_cycle(nursery, 1_MiB).wholesale);
}

TEST_CASE("a cramped nursery asks for a major cycle, and less often if that frees nothing") {
  Nursery nursery{heap_of_256_mib(), 256_MiB};
  const auto cycles_until_major = [&] {
    int count = 0;
    for (; !nursery.wants_major(Seconds{2.1e-3}); ++count) after_cycle(nursery, 1_MiB, 4_MiB);
    return count;
  };
  cycles_until_major();
  nursery.major_ended(100_MiB);
  CHECK(cycles_until_major() == 5);
  nursery.major_ended({});
  CHECK(cycles_until_major() == 17);
}

TEST_CASE("holes are available to the old generation, and the nursery's regions are not") {
  Nursery nursery{heap_of_256_mib(), 256_MiB};
  Division division{heap_of_256_mib(), 256_MiB};
  HeapNow now{.usage = {.old = 150_MiB, .holes = 90_MiB}};
  division.major_ended({.marked = 150_MiB, .free = 16_MiB}, nursery);
  division.plan(now, nursery, true);
  CHECK(division.available_to_old(now) == 98_MiB);
  CHECK(division.available(now) == 16_MiB);

  SECTION("evacuation waits until half of the nursery's regions have gone") {
    now.usage.holes = 102_MiB;
    CHECK(division.regions_to_free(now, {}, {}) == 0_B);
    now.usage.holes = 104_MiB;
    CHECK(division.regions_to_free(now, {}, {}) == 10_MiB);
    CHECK(division.regions_to_free(now, 2_MiB, {}) == 0_B);
  }
  SECTION("after an evacuation has failed, the next ones count on fewer holes") {
    division.major_ended({.marked = 150_MiB, .failed = true}, nursery);
    CHECK(division.usable_holes() == 0);
    division.major_ended({.marked = 150_MiB}, nursery);
    CHECK(division.usable_holes() == 1.0 / 16);
  }
  SECTION("objects that fit no hole make the regions the limit") {
    now.allocating_old = true;
    CHECK(division.available(now) == 106_MiB);
    division.major_ended({.marked = 150_MiB, .allocated = 80_MiB, .too_large = 40_MiB}, nursery);
    CHECK(division.available(now) == 32_MiB);
    CHECK(division.regions_to_free(now, {}, {}) > 37_MiB);
  }
}

TEST_CASE("the densest regions are swept first, and the sparsest are copied into their holes") {
  const std::vector<Candidate> regions{
      {0, 60_KiB, 40_KiB}, {1, 10_KiB, 90_KiB}, {2, 100_KiB, 1_KiB}, {3, 30_KiB, 70_KiB}};
  CHECK(regions_to_sweep(regions, {}) == std::vector<std::uint32_t>{1, 3, 0});
  CHECK(regions_to_sweep(regions, {.indices = {1}}) == std::vector<std::uint32_t>{3, 0});
  CHECK(live_that_fits(regions, {}, 0.5) == 10_KiB);
  CHECK(live_that_fits(regions, 20_KiB, 0.5) == 40_KiB);
  CHECK(live_that_fits(regions, 20_KiB, 0) == 20_KiB);
}

TEST_CASE("objects of any one size fill four fifths of the regions that they are given") {
  for (Bytes size = 8_B; size < 4_MiB; size += 1000_B) {
    const bool alone = size > 256_KiB && gets_own_regions(size, 256_KiB, 16_MiB, 256_MiB);
    const Bytes room =
        alone ? whole_regions(size, 256_KiB) : room_for_several(size, 256_KiB, 256_MiB);
    REQUIRE(share(size * (room.count / size.count), room) >= 0.8);
  }
  CHECK(gets_own_regions(257_KiB, 256_KiB, 15_MiB, 256_MiB));
}

TEST_CASE("the copy budget leaves mutators from an eighth to a half of what is free") {
  const auto left = [](Bytes meanwhile) {
    const Bytes budget = copy_budget(64_MiB, 5_MiB, meanwhile, heap_of_256_mib());
    return as_double(64_MiB - room_to_copy(5_MiB, budget, heap_of_256_mib())) / (1 << 20);
  };
  CHECK(left({}) == Approx(8));
  CHECK(left(20_MiB) == Approx(20));
  CHECK(left(1_GiB) == Approx(32));
}

TEST_CASE("a mutator assists when the cycle is behind, or has no worker") {
  using Reason = Assist::Reason;
  Progress cycle{.expected_work = Seconds{0.02},
                 .work_done = Seconds{0.01},
                 .runway = 100_MiB,
                 .runway_left = 50_MiB};
  const auto owed = [&] { return assist_owed(cycle, 1_MiB, Seconds{1e-4}); };
  CHECK(owed().reason == Reason::kNone);

  cycle.workers_running = false;
  CHECK(owed().reason == Reason::kStandingIn);
  CHECK(owed().time == Seconds{1e-4});

  cycle.runway_left = 10_MiB;
  CHECK(owed().reason == Reason::kBehind);
  CHECK(owed().time.count() == Approx(1e-3));

  cycle.runway_left = {};
  CHECK(owed().time.count() == Approx(0.01));
}

}  // namespace
}  // namespace heapling
