// What is collected, how big TLABs are, when survivors are promoted, and what a waiter tries.
#include <string>

#include "catch.h"
#include "heapling/heuristics/capacity.h"
#include "heapling/heuristics/escalation.h"
#include "heapling/heuristics/policy.h"
#include "heapling/heuristics/tenuring.h"
#include "heapling/heuristics/tlab_sizing.h"

namespace heapling {
namespace {

Candidate region(char name, std::uint64_t garbage_kib) {
  return {static_cast<std::uint32_t>(name), 1_MiB - 1_KiB * garbage_kib, 1_KiB * garbage_kib};
}

const std::vector<Candidate> kRegions{region('H', 50),  region('C', 500), region('A', 900),
                                      region('F', 150), region('D', 300), region('G', 100),
                                      region('B', 700), region('E', 200)};

CollectionSetInputs inputs(const std::vector<Candidate>& regions, Bytes free) {
  return {regions, 1_MiB, 100_MiB, free, {}, plain_max_live(100_MiB, {})};
}

std::string chosen(const CollectionSetInputs& heap, Heuristics heuristics = Heuristics::kAdaptive) {
  const CollectionSet set = make_policy({.heuristics = heuristics})->choose(heap);
  CHECK(set.abbreviated == set.indices.empty());
  return {set.indices.begin(), set.indices.end()};
}

TEST_CASE("garbage first, until the goal is met or the budget is spent") {
  const auto [free, goal, names, copied, freed] =
      GENERATE(table<Bytes, Bytes, std::string, Bytes, Bytes>(
          {{20480_KiB, 0_B, "ABCD", 1696_KiB, 2400_KiB},
           {12000_KiB, 2566826_B, "ABCDE", 2520_KiB, 2600_KiB},
           {8192_KiB, 6466218_B, "ABCDEF", 3394_KiB, 2750_KiB}}));
  const CollectionSetInputs heap = inputs(kRegions, free);
  CHECK(heap.max_live == 4369066_B);
  CHECK(garbage_goal(heap, {}) == goal);
  CHECK(chosen(heap) == names);
  CHECK(make_policy({})->choose(heap).live == copied);
  CHECK(make_policy({})->choose(heap).garbage == freed);
}

TEST_CASE("a region that does not fit is passed over, and ties go by index") {
  const std::vector<Candidate> regions{
      region('Z', 600), region('Y', 600), region('M', 500), {'P', 10_KiB, 300_KiB}};
  CollectionSetInputs heap = inputs(regions, 50_MiB);
  heap.max_live = 900_KiB;
  CHECK(chosen(heap) == "YZP");
}

TEST_CASE("a nearly full region is not worth copying even for the goal") {
  CHECK(chosen(inputs({region('H', 50), region('G', 100)}, 0_B)) == "G");
}

TEST_CASE("a cycle is abbreviated when most garbage is immediate") {
  const std::vector<Candidate> regions{region('A', 290)};
  CollectionSetInputs heap = inputs(regions, 50_MiB);
  heap.immediate_garbage = 709_KiB;
  CHECK(chosen(heap) == "A");
  heap.immediate_garbage = 710_KiB;
  CHECK(chosen(heap).empty());
  CHECK(chosen(heap, Heuristics::kCompact) == "A");
  CHECK(chosen(heap, Heuristics::kAggressive) == "A");
  CHECK(chosen(inputs({}, 0_B)).empty());
}

TEST_CASE("each heuristic chooses by its own rule") {
  CollectionSetInputs heap = inputs(kRegions, 1_MiB);
  heap.max_live = 500_KiB;
  CHECK(chosen(heap, Heuristics::kStatic) == "ABCD");
  CHECK(chosen(heap, Heuristics::kAggressive) == "ABCDEFGH");
  CHECK(chosen(heap, Heuristics::kCompact) == "AB");
  CHECK(chosen(heap, Heuristics::kPassive) == "AB");
  heap.free = 50_MiB;
  CHECK(chosen(heap, Heuristics::kCompact) == "ABCDEF");
  CHECK(chosen(heap, Heuristics::kPassive) == "ABCD");
}

TEST_CASE("the soft maximum gives way to live data, up to the hard one") {
  const Settings settings{.max_size = 256_MiB, .soft_max_size = 64_MiB};
  CHECK(effective_capacity(settings, 10_MiB, 30_MiB) == 64_MiB);
  CHECK(effective_capacity(settings, 60_MiB) == 90_MiB);
  CHECK(effective_capacity(settings, 100_MiB, 10_MiB) == 165_MiB);
  CHECK(effective_capacity(settings, 200_MiB) == 256_MiB);
}

TEST_CASE("a heap that sizes itself follows its live data, between its first and its last size") {
  Settings settings = resolve({.max_size = 1_GiB, .growth_percent = 50});
  CHECK(effective_capacity(settings, {}) == 4_MiB);
  CHECK(effective_capacity(settings, 100_MiB) == 154_MiB);
  CHECK(effective_capacity(settings, 900_MiB) == 1_GiB);
  settings.initial_size = 64_MiB;
  CHECK(effective_capacity(settings, 10_MiB) == 64_MiB);
  settings.growth_percent = 400;
  settings.soft_max_size = 128_MiB;
  CHECK(effective_capacity(settings, 50_MiB) == 128_MiB);
}

TEST_CASE("the tenuring threshold is one past the oldest age that still dies") {
  const Census census{{{8_B * 100'000, 8_B * 42'000},
                       {8_B * 40'000, 8_B * 21'000},
                       {8_B * 20'000, 8_B * 19'500},
                       {8_B * 19'000, 8_B * 18'900}}};
  CHECK(census[0].mortality() == Approx(0.58));
  CHECK(census[1].mortality() == Approx(0.475));
  CHECK(census[2].mortality() == Approx(0.025));
  CHECK(census[3].mortality() == Approx(0.005).margin(0.0005));
  CHECK(tenuring_threshold(census, 7, {}) == 3);
  CHECK(tenuring_threshold(census, 1, {}) == 2);
  CHECK(tenuring_threshold(census, 7, {.adaptive_tenuring = false}) == 7);
  CHECK(tenuring_threshold({{{32_KiB, 0_B}}}, 7, {}) == 1);
  CHECK(tenuring_threshold({{{1_MiB, 1_MiB}}}, 7, {}) == 1);

  Census dying;
  dying.fill({1_MiB, 0_B});
  CHECK(tenuring_threshold(dying, kMaxAge, {}) == kMaxAge);
}

constexpr Bytes kWord = 8_B;
constexpr TlabSpace kSpace{64_MiB, 8};

TlabSizing eight_threads(const TlabSettings& settings = {}) {
  TlabSizing sizing{settings, 256_KiB};
  for (int i = 0; i < 3; ++i) sizing.end_epoch({.allocating_threads = 8});
  return sizing;
}

TEST_CASE("a TLAB is a fiftieth of its thread's share") {
  const TlabSizing sizing = eight_threads();
  TlabBudget thread = sizing.start(kSpace);
  CHECK(sizing.refill_goal() == 50);
  CHECK(thread.desired == kWord * 20'971);
  CHECK(thread.waste_limit == kWord * 327);

  CHECK(sizing.keep_tail(thread, kWord * 330));
  CHECK(thread.waste_limit == kWord * 331);
  CHECK_FALSE(sizing.keep_tail(thread, kWord * 330));
  sizing.refilled(thread);
  CHECK(thread.waste_limit == kWord * 327);

  thread.share = DecayingAverage{};
  TlabBudget unclamped = thread;
  sizing.resize(thread, 16_MiB, {64_MiB, 400, 8}, kSpace);
  CHECK(thread.desired == kWord * 32'768);
  TlabSizing{{}, 1_MiB}.resize(unclamped, 16_MiB, {64_MiB, 400, 8}, kSpace);
  CHECK(unclamped.desired == kWord * 41'943);
}

TEST_CASE("shares are learned from cycles that come early, given enough refills") {
  const TlabSizing sizing = eight_threads();
  TlabBudget thread = sizing.start(kSpace);
  const double before = thread.share.mean();
  sizing.resize(thread, 80_KiB, {8000_KiB, 49, 8}, kSpace);
  sizing.resize(thread, 0_B, {8000_KiB, 50, 8}, kSpace);
  CHECK(thread.share.mean() == before);
  sizing.resize(thread, 80_KiB, {8000_KiB, 50, 8}, kSpace);
  CHECK(thread.share.mean() == Approx(0.1 * before + 0.9 * 0.01));
  CHECK(as_double(thread.desired) ==
        Approx(thread.share.mean() * as_double(64_MiB) / 50).margin(8));
}

TEST_CASE("early values weigh more than the set weight") {
  const TlabSizing sizing{{.allocation_weight = 35}, 1_MiB};
  TlabBudget thread;
  for (const Bytes allocated : {1_MiB, 2_MiB, 3_MiB})
    sizing.resize(thread, allocated, {10_MiB, 50, 8}, kSpace);
  CHECK(thread.share.mean() == Approx(0.65 * 0.15 + 0.35 * 0.3));
}

TEST_CASE("a thousand threads can all hold an adaptive TLAB, and a fixed one stays fixed") {
  const TlabSpace crowded{8_MiB, 1000};
  CHECK(TlabSizing{{}, 256_KiB}.start(crowded).desired == 4192_B);
  CHECK(TlabSizing{{}, 256_KiB}.start({0_B, 0}).desired == 2_KiB);

  const TlabSizing fixed = eight_threads({.resize = false, .size = 64_KiB});
  TlabBudget thread = fixed.start(crowded);
  fixed.resize(thread, 1_KiB, {64_MiB, 400, 8}, crowded);
  CHECK(thread.desired == 64_KiB);
}

TEST_CASE("a refill asks for the desired size on top of the object") {
  const TlabSizing sizing = eight_threads();
  const TlabBudget thread{.desired = 64_KiB};
  CHECK(sizing.request(thread, 16_B).value().wanted == 64_KiB + 16_B);
  CHECK(sizing.request(thread, 16_B).value().least == 2_KiB);
  CHECK(sizing.request(thread, 250_KiB).value().wanted == 256_KiB);
  CHECK(sizing.request(thread, 250_KiB).value().least == 250_KiB);
  CHECK(sizing.request(thread, 16_B, 8_KiB).value().wanted == 8_KiB);
  CHECK_FALSE(sizing.request(thread, 16_B, 1_KiB));
  CHECK_FALSE(sizing.request(thread, 257_KiB));
  CHECK_FALSE(eight_threads({.enabled = false}).request(thread, 16_B));
}

// The initials of the collections that a waiter escalates to if none serves it.
std::string climb(const Escalation& escalation, Shortage shortage = {.young_regions = true}) {
  std::string path;
  for (auto kind = escalation.next({}, shortage); kind; kind = escalation.next(kind, shortage)) {
    path += "YPMDF"[static_cast<std::size_t>(*kind)];
  }
  return path + "O";
}

TEST_CASE("a waiter climbs from the cheapest cycle to a full collection") {
  CHECK(climb(Escalation{{}}) == "YMDFO");
  CHECK(climb(Escalation{{}}, {}) == "MDFO");
  CHECK(climb(Escalation{{}}, {.humongous = true}) == "MFO");
  CHECK(climb(Escalation{{.heuristics = Heuristics::kPassive}}) == "DFO");
  CHECK(climb(Escalation{{.tuning = {.degenerated_cycles = false}}}) == "YMFO");
}

TEST_CASE("streaks of failure skip collections, but never the full one") {
  Escalation escalation{{}};
  const auto repeat = [&](int times, CycleKind kind, bool progress) {
    for (int i = 0; i < times; ++i) escalation.collection_ended(kind, progress);
    return climb(escalation);
  };
  SECTION("four degenerated cycles") {
    CHECK(repeat(3, CycleKind::kDegenerated, true) == "YMDFO");
    CHECK(repeat(1, CycleKind::kDegenerated, true) == "YMFO");
    CHECK(repeat(1, CycleKind::kMajor, false) == "YMFO");
    CHECK(repeat(1, CycleKind::kMajor, true) == "YMDFO");
  }
  SECTION("two without progress") {
    CHECK(repeat(1, CycleKind::kDegenerated, false) == "YMDFO");
    CHECK(repeat(1, CycleKind::kDegenerated, false) == "YMFO");
    CHECK(repeat(1, CycleKind::kFull, false) == "YMDFO");
  }
  SECTION("six collections without progress") {
    CHECK(repeat(20, CycleKind::kYoung, false) == "YMDFO");
    CHECK(repeat(5, CycleKind::kFull, false) == "YMDFO");
    CHECK(repeat(1, CycleKind::kFull, false) == "FO");
    CHECK(repeat(1, CycleKind::kFull, true) == "YMDFO");
  }
  SECTION("passive ignores the count") {
    escalation = Escalation{{.heuristics = Heuristics::kPassive}};
    CHECK(repeat(10, CycleKind::kDegenerated, true) == "DFO");
  }
}

TEST_CASE("progress needs some memory available, and something gained") {
  const Settings settings{.max_size = 100_MiB, .region_size = 256_KiB};
  const Occupancy before{0_B, 90_MiB, 0.5, 0.5};
  CHECK(good_progress(before, {1_MiB, 90_MiB - 256_KiB, 0.5, 0.5}, settings));
  CHECK(good_progress(before, {1_MiB, 90_MiB, 0.48, 0.5}, settings));
  CHECK(good_progress(before, {1_MiB, 90_MiB, 0.5, 0.48}, settings));
  CHECK_FALSE(good_progress(before, {1_MiB, 90_MiB - 255_KiB, 0.495, 0.495}, settings));
  CHECK_FALSE(good_progress(before, {1_MiB - 1_B, 10_MiB, 0, 0}, settings));
}

}  // namespace
}  // namespace heapling
