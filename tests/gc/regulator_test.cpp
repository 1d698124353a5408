// The heuristics at work on a real heap, in virtual time.
#include "catch.h"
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
  heap.run([](Mutator& m) { make_garbage(m, 8_MiB); });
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

}  // namespace
}  // namespace heapling::test
