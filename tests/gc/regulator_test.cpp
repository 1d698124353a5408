// The heuristics at work on a real heap, in virtual time.
#include "catch.h"
#include "concurrent.h"
#include "objects.h"

namespace heapling::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("every heuristic keeps the heap sound, in both modes") {
  Settings settings = scheduled(1, 1_MiB);
  settings.mode = GENERATE(Mode::kGenerational, Mode::kSingle);
  settings.heuristics = GENERATE(Heuristics::kAdaptive, Heuristics::kStatic, Heuristics::kCompact,
                                 Heuristics::kAggressive, Heuristics::kPassive);
  CAPTURE(*settings.schedule, settings.mode, settings.heuristics);
  Heap heap{settings};
  Log<CycleStarted> log{heap};
  on_threads(heap, 2, [](Mutator& m, unsigned /*index*/) {
    constexpr std::size_t kLists = 50;
    const Root kept{m, m.make_array<Field<Node>>(kLists)};
    for (std::size_t i = 0; i < 200; ++i) {
      kept[i * i % kLists] = list(m, 100);
      kept[i % kLists] = list(m, 100);
    }
    for (std::size_t i = 0; i < kLists; ++i) REQUIRE(sum(kept[i]) == sum_to(100));
  });

  const std::vector<CycleStarted>& cycles = log.stop();
  REQUIRE_FALSE(cycles.empty());
  constexpr std::array kOwnRule{Rule::kLearning, Rule::kMinimumFree, Rule::kAllocationThreshold,
                                Rule::kAlways, Rule::kAllocationFailure};
  if (settings.mode == Mode::kSingle) {
    CHECK(cycles.front().cause.rule == kOwnRule.at(static_cast<std::size_t>(settings.heuristics)));
  }
}

class Counting final : public Policy {
 public:
  Counting(const Settings& settings, unsigned& looks) : Policy{settings}, looks_{looks} {}

  Trigger trigger(const Outlook& heap) const override {
    ++looks_;
    if (heap.allocated_since_cycle < 512_KiB) return {};
    return custom_rule("half-a-megabyte");
  }
  bool take(const Candidate&, const CollectionSet&, const CollectionSetInputs&) const override {
    return true;
  }

 private:
  unsigned& looks_;
};

TEST_CASE("a user's policy starts the cycles, and is left alone while the heap rests") {
  Settings settings = scheduled(1, 8_MiB);
  settings.mode = Mode::kSingle;
  unsigned looks = 0;
  Heap heap{settings,
            [&](const Settings& resolved) { return std::make_unique<Counting>(resolved, looks); }};
  Log<CycleEnded> log{heap};
  heap.run([](Mutator& m) { make_garbage(m, 40_MiB); });
  heap.sleep(1s);
  looks = 0;
  heap.sleep(10s);
  CHECK(looks <= 101);

  const std::vector<CycleEnded>& cycles = log.stop();
  CHECK(cycles.size() >= 8);
  for (const CycleEnded& cycle : cycles) CHECK(name_of(cycle.cause) == "half-a-megabyte");
}

TEST_CASE("live data above the soft maximum does not make cycles run back to back") {
  Settings settings = scheduled(1, GENERATE(16_MiB, 256_MiB));
  settings.verify = false;
  settings.soft_max_size = 2_MiB;
  settings.mode = GENERATE(Mode::kGenerational, Mode::kSingle);
  settings.heuristics = GENERATE(Heuristics::kAdaptive, Heuristics::kStatic);
  CAPTURE(settings.max_size.count, settings.mode, settings.heuristics);
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    const auto cycles_during = [&](int steps, Bytes step) {
      const CycleCounts before = heap.statistics().cycles;
      for (int i = 0; i < steps; ++i) {
        make_garbage(m, step);
        m.sleep(10ms);
      }
      const CycleCounts after = heap.statistics().cycles;
      return after.major + after.young - before.major - before.young;
    };
    const Root kept{m, list(m, (4_MiB).count / 24)};
    cycles_during(100, 64_KiB);  // until learning is over
    CHECK(cycles_during(100, 64_KiB) <= 33);
    CHECK(cycles_during(100, 0_B) <= 1);
  });
}

TEST_CASE("a heap at rest is collected at the guaranteed interval") {
  Settings settings = scheduled(1);
  settings.tuning.guaranteed_interval = 1s;
  Heap heap{settings};
  Log<CycleEnded> log{heap};
  heap.sleep(3.9s);
  const std::vector<CycleEnded>& cycles = log.stop();
  REQUIRE(cycles.size() == 3);
  CHECK(cycles.back().cause.rule == Rule::kGuaranteedInterval);
}

TEST_CASE("a nursery that fills slowly is collected at the guaranteed young interval") {
  Settings settings = scheduled(1, 16_MiB);
  settings.heuristics = GENERATE(Heuristics::kAdaptive, Heuristics::kStatic);
  settings.tuning.guaranteed_young_interval = 1s;
  Heap heap{settings};
  Log<CycleEnded> log{heap};
  heap.run([](Mutator& m) { make_garbage(m, 1_KiB); });
  heap.sleep(1.5s);
  const std::vector<CycleEnded>& cycles = log.stop();
  REQUIRE(cycles.size() == 1);
  CHECK(cycles.back().kind == CycleKind::kYoung);
  CHECK(cycles.back().cause.rule == Rule::kGuaranteedInterval);
}

// Its nursery is so large that the young policy finds memory short before that is full.
Settings with_oversized_nursery() {
  Settings settings = scheduled(1, 8_MiB);
  settings.nursery_size = 7_MiB;
  settings.tuning.learning_steps = 0;
  settings.tuning.min_free_percent = 40;
  return settings;
}

// Leaves all major cycles to the test.
struct Silent : Policy {
  using Policy::Policy;
  Trigger trigger(const Outlook& /*heap*/) const override { return {}; }
  bool take(const Candidate&, const CollectionSet&, const CollectionSetInputs&) const override {
    return true;
  }
};

TEST_CASE(
    "the young policy starts cycles early, even after a major one has overtaken its request") {
  Heap heap{with_oversized_nursery(),
            [](const Settings& resolved) { return std::make_unique<Silent>(resolved); }};
  Log<CycleStarted> log{heap};
  heap.run([&](Mutator& m) {
    {
      const Stepper idle{m};
      make_garbage(m, 5_MiB);
    }
    heap.parts().request(CycleKind::kMajor);
    m.sleep(10ms);
    make_garbage(m, 5_MiB);
    m.sleep(10ms);
  });
  const std::vector<CycleStarted>& cycles = log.stop();
  REQUIRE(cycles.size() == 2);
  CHECK(cycles[0].kind == CycleKind::kMajor);
  CHECK(cycles[1].kind == CycleKind::kYoung);
  CHECK(cycles[1].cause.rule == Rule::kMinimumFree);
}

TEST_CASE("when a policy throws in a degenerated pause, nothing is evacuated") {
  static bool failing = false;
  struct Failing final : Silent {
    using Silent::Silent;
    bool take(const Candidate&, const CollectionSet&, const CollectionSetInputs&) const override {
      if (failing) throw std::runtime_error{"no verdict"};
      return true;
    }
  };
  Settings settings = scheduled(1);
  settings.verify = false;
  settings.tuning.immediate_percent = 100;
  settings.faults.degenerate_at = Phase::kInitMark;
  Heap heap{settings, [](const Settings& resolved) { return std::make_unique<Failing>(resolved); }};
  Log<CycleEnded> log{heap};
  heap.run([&](Mutator& m) {
    const Root head{m, list(m, 100)};
    m.collect();
    failing = true;
    const std::uint32_t before = place_of(head);
    CHECK_THROWS_WITH(m.collect(), "no verdict");
    CHECK(place_of(head) == before);
  });
  const std::vector<CycleEnded>& cycles = log.stop();
  REQUIRE(cycles.size() == 1);
  CHECK(cycles.front().collection_set > Bytes{});
}

}  // namespace
}  // namespace heapling::test
