// How memory and work are divided: the nursery, the copy reserve and the pacer.
#include "catch.h"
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
  nursery.fit(room);
  return nursery.plan();
}

TEST_CASE("the nursery grows until its survivors are a small share of it") {
  Nursery nursery{heap_of_256_mib()};
  CHECK(nursery.plan().size == 4_MiB);
  for (int i = 0; i < 50; ++i) after_cycle(nursery, 32_KiB);
  CHECK(nursery.plan().size >= 16_MiB);
  CHECK(nursery.plan().size <= 64_MiB);
  for (int i = 0; i < 50; ++i) after_cycle(nursery, {});
  CHECK(nursery.plan().size == 4_MiB);
}

TEST_CASE("the nursery leaves room for its survivors") {
  Nursery nursery{heap_of_256_mib()};
  for (int i = 0; i < 10; ++i) after_cycle(nursery, nursery.plan().size / 4, 100_MiB);
  CHECK(as_double(nursery.plan().size) == Approx(as_double(60_MiB)).epsilon(0.01));
}

TEST_CASE(
    "probes grow rarer while everything survives, and one that finds garbage ends the spell") {
  Nursery nursery{heap_of_256_mib()};
  for (const double spell : {4e-3, 16e-3, 64e-3, 64e-3}) {
    const NurseryPlan& plan = after_cycle(nursery, 4_MiB);
    CHECK(plan.wholesale);
    CHECK(plan.probe_at.count() == Approx(spell));
    nursery.probe();
  }
  CHECK(!after_cycle(nursery, 1_MiB).wholesale);
}

TEST_CASE("a major cycle copies dense regions only when little else is free for the taking") {
  const std::vector<Candidate> regions{{.live = 6_MiB, .garbage = 4_MiB},
                                       {.live = 1_MiB, .garbage = 9_MiB},
                                       {.live = 10_MiB, .garbage = 100_KiB}};
  CHECK(worth_copying(regions, {}, 40_MiB) == 7_MiB);
  CHECK(worth_copying(regions, 100_MiB, 40_MiB) == 1_MiB);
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

TEST_CASE("with no worker, an early start is worth only a twentieth of the heap") {
  const auto allowed = [](unsigned workers, double mib_a_second) {
    return time_to_allow(Seconds{0.16}, workers, 200_MiB, {mib_a_second * (1 << 20)}).count();
  };
  CHECK(allowed(2, 1000) == Approx(0.08));
  CHECK(allowed(0, 0) == Approx(0.16));
  CHECK(allowed(0, 200) == Approx(0.05));
  CHECK(allowed(0, 10'000) == Approx(0.01));
}

}  // namespace
}  // namespace heapling
