// When cycles start: the estimates, the rules on them, and the policy around the rules.
#include <array>
#include <cmath>
#include <random>

#include "catch.h"
#include "heapling/heuristics/policy.h"
#include "heapling/heuristics/regulator_sleep.h"

namespace heapling {
namespace {

using namespace std::chrono_literals;
using Kind = CycleKind;

constexpr double kMiB = 1 << 20;
constexpr double kMargin = 1.8;

double ms(Seconds time) { return time.count() * 1e3; }
auto near(double value, double digit) { return Approx(value).margin(digit / 2).epsilon(0); }

Settings no_learning() {
  Settings settings;
  settings.tuning.learning_steps = 0;
  return settings;
}

// A policy on a virtual clock. `available` is the test's to set.
struct Rig {
  explicit Rig(const Settings& settings = no_learning()) : policy{make_policy(settings)} {
    policy->observe(heap);
  }

  void advance(Seconds span, double mib_a_second, std::uint64_t refills = 10) {
    heap.now += span;
    heap.allocated += BytesPerSecond{mib_a_second * kMiB} * span;
    heap.refills += mib_a_second > 0 ? refills : 0;
  }
  Trigger tick(Seconds span, double mib_a_second, std::uint64_t refills = 10) {
    advance(span, mib_a_second, refills);
    return policy->should_start(heap);
  }
  void decline(int ticks, Seconds span, double mib_a_second) {
    for (int i = 0; i < ticks; ++i) REQUIRE_FALSE(tick(span, mib_a_second));
  }
  void cycle(Seconds duration, double mib_a_second = 0, Kind kind = Kind::kMajor,
             Rule cause = Rule::kExplicit) {
    const Seconds start = heap.now;
    policy->cycle_started(heap, {.rule = cause});
    advance(duration, mib_a_second);
    policy->observe(heap);
    policy->cycle_ended({kind, false, start, duration, heap});
  }
  const Outlook& outlook() {
    policy->observe(heap);
    return policy->outlook();
  }

  std::unique_ptr<Policy> policy;
  Observation heap{.sleep = 1ms, .capacity = 100_MiB, .available = 100_MiB};
};

FastRate fast_samples(const std::array<double, 5>& rates, Seconds first = 1s) {
  FastRate fast{Tuning{}};
  Seconds now = first;
  for (const double rate : rates) {
    fast.add({now, 3ms, to_bytes(rate * kMiB * 3e-3)});
    now += 3ms;
  }
  return fast;
}

CycleTime cycle_times(std::initializer_list<std::pair<Seconds, Seconds>> cycles) {
  CycleTime time{0.5};
  for (const auto& [start, duration] : cycles)
    time.add({Kind::kMajor, false, start, duration}, kMargin);
  return time;
}

TEST_CASE("a line through fast samples gives the acceleration and what it will consume") {
  struct Row {
    std::array<double, 5> rates;
    double slope, fitted, mean, consumption;
  };
  const Row row = GENERATE(Row{{0, 0, 0, 0, 53.3}, 3553.33, 31.98, 13.325, 173.91},
                           Row{{0, 0, 0, 53.3, 110.6}, 9150.00, 87.68, 40.975, 449.46},
                           Row{{0, 0, 53.3, 110.6, 165.9}, 14746.67, 154.44, 82.450, 728.36},
                           Row{{0, 53.3, 110.6, 165.9, 221.2}, 18500.00, 221.20, 137.750, 922.09});
  std::vector<Reading> samples;
  for (const double rate : row.rates)
    samples.push_back({0.003 * static_cast<double>(samples.size()), rate * kMiB, 0.003});
  const Line line = fit_line(samples);
  const Surge surge{{line.at(0.012)}, line.slope};
  CHECK(line.slope / kMiB == near(row.slope, 0.01));
  CHECK(surge.rate.value / kMiB == near(row.fitted, 0.01));
  CHECK(mean_of(std::span{samples}.subspan(1)) / kMiB == near(row.mean, 0.001));
  CHECK(as_double(surge.consumption(304ms)) / kMiB == near(row.consumption, 0.01));
}

TEST_CASE("acceleration counts once the mean of the samples reaches the average rate") {
  const FastRate fast = fast_samples({0, 53.3, 110.6, 165.9, 221.2});
  CHECK(fast.accelerating({137.7 * kMiB}));
  CHECK_FALSE(fast.accelerating({137.8 * kMiB}));
}

TEST_CASE("the slope does not depend on uptime") {
  const int days = GENERATE(1, 7, 30);
  const auto surge = fast_samples({0, 53.3, 110.6, 165.9, 221.2}, days * 24h).accelerating({});
  REQUIRE(surge);
  CHECK(surge->acceleration / kMiB == near(18500, 0.1));
}

TEST_CASE("samples at one instant lie on a level line") {
  const std::vector<Reading> samples{{0.1, 1}, {0.1, 2}, {0.1, 6}};
  CHECK(fit_line(samples).slope == 0);
  CHECK(fit_line(samples).at(5) == 3);
}

TEST_CASE("a slope that noise could make is no acceleration") {
  CHECK_FALSE(fast_samples({100, 104, 97, 103, 102}).accelerating({}));
  CHECK_FALSE(fast_samples({100, 100, 100, 100, 100}).accelerating({}));
  CHECK(fast_samples({100, 120, 115, 140, 150}).accelerating({}));
}

TEST_CASE("a series keeps plain and decaying statistics") {
  const std::vector<Reading> samples{{0, 10}, {0, 12}, {0, 17}};
  CHECK(spread_of(samples).mean == 13);
  CHECK(spread_of(samples).deviation == near(2.9439, 1e-4));
  CHECK(spread_of({}).mean == 0);

  DecayingAverage average{0.5};
  CHECK(average.mean() == 0);
  for (const Reading& sample : samples) average.add(sample.value);
  CHECK(average.mean() == 14);
  CHECK(average.deviation() == Approx(std::sqrt(9.5)));
  CHECK(ms(cycle_times({{1s, 10ms}, {2s, 12ms}, {3s, 17ms}}).average(kMargin)) ==
        near(19.548, 1e-3));
}

TEST_CASE("the predictor follows the last three cycles") {
  CHECK(cycle_times({}).predict(4s, kMargin) == 0s);
  CHECK(ms(cycle_times({{1s, 10ms}}).predict(4s, kMargin)) == Approx(10));
  const CycleTime three = cycle_times({{0s, 90ms}, {1s, 10ms}, {2s, 12ms}, {3s, 17ms}});
  CHECK(ms(three.predict(4s, 0) - three.predict(3s, 0)) == Approx(3.5));
  CHECK(ms(three.predict(4s, 1) - three.predict(4s, 0)) == near(0.7071, 1e-4));
  CHECK(ms(three.predict(4s, kMargin)) == near(21.273, 1e-3));
}

TEST_CASE("the predictor does not run away") {
  CHECK(ms(cycle_times({{1s, 10ms}, {2s, 12ms}}).predict(4s, kMargin)) == Approx(14));
  CHECK(ms(cycle_times({{0ms, 10ms}, {20ms, 15ms}}).predict(10s, kMargin)) == Approx(20));
  CHECK(cycle_times({{1s, 30ms}, {2s, 1ms}}).predict(3s, kMargin) == 0s);
  CHECK(ms(cycle_times({{1s, 1ms}, {2s, 30ms}, {3s, 30ms}}).predict(5s, kMargin)) == Approx(60));
}

TEST_CASE("a cycle cut short only raises the estimates") {
  const Kind kind = GENERATE(Kind::kMajor, Kind::kDegenerated);
  CycleTime time = cycle_times({{1s, 10ms}});
  time.add({kind, true, 2s, 2ms}, kMargin);
  time.add({Kind::kFull, false, 3s, 500ms}, kMargin);
  CHECK(ms(time.average(kMargin)) == Approx(10));
  CHECK(ms(time.predict(3s, kMargin)) == Approx(10));
  time.add({kind, true, 4s, 20ms}, kMargin);
  CHECK(ms(time.predict(4s, kMargin)) == Approx(20));
}

TEST_CASE("one slow cycle is forgotten even if all that follow are abbreviated") {
  CycleTime time = cycle_times({{0s, 100ms}});
  for (int i = 1; i <= 30; ++i) time.add({Kind::kMajor, true, i * 1s, 2ms}, kMargin);
  CHECK(ms(time.average(kMargin)) < 2.1);
  CHECK(ms(time.predict(31s, kMargin)) == Approx(2));
}

TEST_CASE("the average rate has a margin from the spread of its running mean") {
  SlowRate slow{Tuning{}};
  for (int i = 0; i < 3; ++i) slow.add({.span = 1s, .bytes = 100_B}, 1s);
  CHECK(slow.is_spike({200}, 19.99));
  CHECK_FALSE(slow.is_spike({200}, 20.01));
  slow.add({.span = 1s, .bytes = 200_B}, 1s);
  CHECK(slow.average(0).value == Approx(150));
  CHECK(slow.average(kMargin).value == Approx(172.5));
}

TEST_CASE("a short sample weighs less than a long one") {
  SlowRate slow{Tuning{}};
  slow.add({.span = 98ms, .bytes = 98_B}, 100ms);
  slow.add({.span = 2ms, .bytes = 102_B}, 100ms);
  CHECK(slow.average(0).value == Approx(2000).epsilon(0.02));
  CHECK(slow.is_spike({20000}, kMargin));
}

TEST_CASE("a slow sample is judged against the ones before it") {
  Rig rig;
  rig.decline(3, 100ms, 100);
  CHECK_FALSE(rig.policy->outlook().slow.value().spiking);
  rig.decline(1, 100ms, 200);
  CHECK(rig.policy->outlook().slow.value().spiking);
}

TEST_CASE("slow samples go on however close together the cycles are") {
  Rig rig;
  rig.cycle(40ms, 100);
  int samples = 0;
  for (int i = 0; i < 100; ++i) {
    rig.cycle(2ms, 100, Kind::kFull);  // leaves the period at 20 ms
    rig.heap.capacity = {};            // and no rule is to fire
    rig.decline(1, 5ms, 100);
    if (const auto slow = rig.policy->outlook().slow) {
      CHECK(slow->rate.value == Approx(100 * kMiB));
      ++samples;
    }
  }
  CHECK(samples >= 30);
}

TEST_CASE("sample periods follow the cycle time") {
  struct Row {
    Seconds cycle, slow, fast;
  };
  const Row row = GENERATE(Row{100us, 1ms, 250us}, Row{16ms, 8ms, 2ms}, Row{1s, 100ms, 15ms});
  Rig rig;
  rig.cycle(row.cycle);
  int slow = 0;
  int fast = 0;
  for (int i = 0; i < 100'000; ++i) {
    rig.tick(10us, 1);
    slow += rig.policy->outlook().slow ? 1 : 0;
    fast += rig.policy->outlook().fast ? 1 : 0;
  }
  CHECK(slow == Approx(1s / row.slow).epsilon(0.05).margin(1));
  CHECK(fast == Approx(1s / row.fast).epsilon(0.05));
}

TEST_CASE("the average rate fires when memory would not outlast a sleep and a cycle") {
  Outlook heap{{.sleep = 1ms, .capacity = 100_MiB}};
  heap.spike_headroom = 5_MiB;
  heap.penalty_headroom = 10_MiB;
  heap.average_rate = BytesPerSecond{1000 * kMiB};
  heap.cycle = CyclePlan{19.548ms, 21.273ms};

  heap.available = 40_MiB;
  CHECK_FALSE(average_rate(heap));
  heap.available = 37_MiB;  // enough for the cycle, but not for the sleep as well
  CHECK(average_rate(heap));
  heap.available = 36_MiB;
  const Decision decision = average_rate(heap).value();
  CHECK(decision.limit == 21_MiB);
  CHECK(as_double(decision.amount) / kMiB == Approx(22.273));
  CHECK(decision.from_predictor);

  heap.average_rate = BytesPerSecond{0};
  heap.available = 1_MiB;
  CHECK_FALSE(average_rate(heap));
}

TEST_CASE("a forecast starts a cycle only as early as that is worth") {
  // The cycle needs 21 MiB, and 10 are allocatable. With 16 worth spending, 16 x 16 / 21 are spent.
  const auto [worth, fires] = GENERATE(table<std::optional<Bytes>, bool>(
      {{std::nullopt, true}, {16_MiB, true}, {12_MiB, false}, {0_B, false}}));
  Rig rig;
  rig.heap.worth = worth;
  rig.cycle(20ms, 1000);
  rig.decline(50, 1ms, 1000);
  rig.heap.available = 15_MiB;
  CHECK(rig.tick(1ms, 1000).has_value() == fires);
  rig.heap.available = 9_MiB;
  CHECK(rig.tick(1ms, 1000));
}

TEST_CASE("a slow spike fires at its own rate, and only if it is a spike") {
  Outlook heap{{.available = 10_MiB}};
  heap.cycle = CyclePlan{20ms};
  heap.slow = {{600 * kMiB}, true};
  CHECK(slow_spike(heap).value().rule == Rule::kSlowSpike);
  heap.slow = {{600 * kMiB}, false};
  CHECK_FALSE(slow_spike(heap));
  heap.slow = {{400 * kMiB}, true};
  CHECK_FALSE(slow_spike(heap));
}

// Cycles of 80 ms, so that fast samples take 10 ms, after a second at 100 MiB/s.
Rig settled_rig() {
  Rig rig;
  rig.cycle(80ms, 100);
  rig.decline(100, 10.1ms, 100);
  return rig;
}

TEST_CASE("doubling the rate for a moment is a spike, if enough refills bear it out") {
  Rig rig = settled_rig();
  rig.heap.available = 20_MiB;
  rig.decline(4, 10.1ms, 100);
  SECTION("many refills") {
    const Decision decision = rig.tick(10.1ms, 200).value();
    CHECK(decision.rule == Rule::kMomentarySpike);
    CHECK(decision.rate.value == Approx(200 * kMiB));
    CHECK(ms(decision.horizon) == Approx(1 + 10 + 80));
    CHECK(as_double(decision.forecast.value().consumed) == Approx(16 * kMiB));
  }
  SECTION("one refill") {
    CHECK_FALSE(rig.tick(10.1ms, 200, 1));
    rig.tick(31ms, 200, 1);
    CHECK(rig.policy->outlook().fast.value().surge.rate.value == 0);
  }
}

TEST_CASE("a slight slope does not hide a higher momentary rate") {
  Settings settings = no_learning();
  settings.tuning.fast_period_min = settings.tuning.fast_period_max = 10ms;
  settings.tuning.slow_period_min = 100ms;
  Rig rig{settings};
  rig.cycle(100us, 100);
  rig.decline(100, 10.1ms, 100);
  for (const double rate : {100, 150, 200, 250, 600}) rig.tick(10.1ms, rate);
  const Outlook::Fast fast = rig.policy->outlook().fast.value();
  REQUIRE(fast_samples({100, 150, 200, 250, 600}).accelerating({}));
  CHECK(fast.surge.acceleration == 0);
  CHECK(fast.surge.rate.value == Approx(600 * kMiB));
}

TEST_CASE("fast samples start afresh after each cycle") {
  Rig rig = settled_rig();
  for (const double rate : {110, 120, 130}) rig.decline(1, 10.1ms, rate);
  rig.cycle(80ms, 140);
  rig.decline(1, 10.1ms, 150);
  const Outlook::Fast fast = rig.policy->outlook().fast.value();
  CHECK(ms(fast.sample.span) == Approx(10.1));
  CHECK(fast.surge.rate.value == 0);
}

TEST_CASE("a rising rate is met in time, and forgotten when it stops") {
  Settings settings = no_learning();
  settings.tuning.control_interval_min = 10ms;
  settings.tuning.alloc_spike_percent = settings.tuning.min_free_percent = 0;
  Rig rig{settings};
  rig.heap = {.sleep = 10ms, .capacity = 64_MiB, .available = 64_MiB};
  rig.cycle(100ms, 10);

  Trigger decision;
  int tick = 0;
  for (; !decision && tick < 35; ++tick) {
    const double rate = 10 + 1000 * (tick + 0.5) * 0.01;
    rig.heap.available = rig.heap.available - to_bytes(rate * kMiB * 0.01);
    decision = rig.tick(10ms, rate);
  }
  CHECK(tick <= 24);
  CHECK(decision.value().rule == Rule::kAcceleration);

  rig.cycle(100ms, 300);
  rig.heap.available = 64_MiB;
  rig.decline(1, 10ms, 300);
  rig.decline(100, 10ms, 0);
  rig.heap.available = 8_MiB;
  rig.decline(1000, 10ms, 0);
}

TEST_CASE("growth that comes in lumps is neither a spike nor an acceleration") {
  Rig rig;
  rig.cycle(8ms);
  for (int i = 1; i <= 2000; ++i) {
    if (i == 500) rig.heap.available = 20_MiB;  // a lump a millisecond would need 80
    REQUIRE_FALSE(rig.tick(1ms, i % 20 == 0 ? 10'000 : 0, 1));
  }
  CHECK(rig.outlook().average_rate.value().value == Approx(500 * kMiB).epsilon(0.1));
}

TEST_CASE("failures make the triggers careful, and successes bold") {
  Feedback feedback{Tuning{}};
  const auto end = [&](Kind kind, Bytes available, Rule cause = Rule::kLearning) {
    feedback.add({.kind = kind, .after = {.available = available}}, cause, false);
  };
  const auto check = [&](double margin, double threshold, double penalty) {
    CHECK(feedback.margin() == Approx(margin));
    CHECK(feedback.spike_threshold() == Approx(threshold));
    CHECK(feedback.penalty_percent() == penalty);
  };
  end(Kind::kMajor, 40_MiB);
  end(Kind::kMajor, 60_MiB);
  end(Kind::kDegenerated, {});
  check(1.9, 1.7, 10);
  end(Kind::kFull, {});
  check(2.1, 1.5, 30);
  SECTION("a rate rule tunes the margin") {
    end(Kind::kMajor, 30_MiB, GENERATE(Rule::kAverageRate, Rule::kAcceleration));
    check(2.12, 1.5, 29);
  }
  SECTION("a spike rule tunes the threshold") {
    end(Kind::kMajor, 30_MiB, GENERATE(Rule::kSlowSpike, Rule::kMomentarySpike));
    check(2.1, 1.48, 29);
  }
  SECTION("a usual outcome tunes nothing") {
    end(Kind::kMajor, 54_MiB, Rule::kAverageRate);
    check(2.1, 1.5, 29);
  }
  SECTION("within bounds") {
    for (int i = 0; i < 20; ++i) end(Kind::kFull, {});
    check(3.291, 0.319, 100);
  }
}

TEST_CASE("the penalty is waived only for a cycle that began at once") {
  Rig rig;
  rig.cycle(5ms);
  const int idle = GENERATE(1, 3);
  rig.decline(idle, 1ms, 0);
  rig.cycle(5ms, 0, Kind::kDegenerated, Rule::kAllocationFailure);
  CHECK(rig.outlook().penalty_headroom == (idle == 1 ? 0_MiB : 10_MiB));
  CHECK(rig.outlook().margin == Approx(1.9));
}

TEST_CASE("the thresholds come first, and learning begins again after a request") {
  const Mode mode = GENERATE(Mode::kGenerational, Mode::kSingle);
  Rig rig{Settings{.mode = mode}};
  rig.heap.available = 69_MiB;
  for (int i = 0; i < (mode == Mode::kSingle ? 5 : 1); ++i) {
    CHECK(rig.tick(1ms, 1).value().rule == Rule::kLearning);
    rig.cycle(1ms);
  }
  rig.decline(1, 1ms, 1);
  rig.policy->explicit_request();
  CHECK(rig.tick(1ms, 1).value().rule == Rule::kLearning);
  rig.cycle(1ms);
  rig.heap.available = 9_MiB;
  const Decision decision = rig.tick(1ms, 1).value();
  CHECK(decision.rule == Rule::kMinimumFree);
  CHECK(decision.amount == 9_MiB);
  CHECK(decision.limit == 10_MiB);
}

TEST_CASE("each heuristic starts cycles by its own rule") {
  const auto first_rule = [](Heuristics heuristics, Bytes available, double allocated_mib) {
    Rig rig{{.heuristics = heuristics}};
    rig.heap.available = available;
    const Trigger decision = rig.tick(1s, allocated_mib);
    return std::string{decision ? name_of(*decision) : "none"};
  };
  CHECK(first_rule(Heuristics::kStatic, 10_MiB, 90) == "none");
  CHECK(first_rule(Heuristics::kStatic, 9_MiB, 90) == "minimum-free");
  CHECK(first_rule(Heuristics::kCompact, 90_MiB, 10) == "none");
  CHECK(first_rule(Heuristics::kCompact, 89_MiB, 11) == "allocation-threshold");
  CHECK(first_rule(Heuristics::kCompact, 9_MiB, 1) == "minimum-free");
  CHECK(first_rule(Heuristics::kAggressive, 100_MiB, 0) == "always");
  CHECK(first_rule(Heuristics::kPassive, 0_MiB, 100) == "none");
}

TEST_CASE("a full heap at rest is collected only at the guaranteed interval") {
  const auto [heuristics, interval] = GENERATE(table<Heuristics, int>(
      {{Heuristics::kAdaptive, 300}, {Heuristics::kStatic, 300}, {Heuristics::kCompact, 30}}));
  Rig rig{{.mode = Mode::kSingle, .heuristics = heuristics}};
  rig.heap.available = {};
  rig.cycle(500ms, 1000);
  rig.decline(interval, 1s, 0);
  CHECK(rig.tick(1s, 0).value().rule == Rule::kGuaranteedInterval);
}

TEST_CASE("a heuristic's defaults do not replace the user's choices") {
  Settings settings{.heuristics = Heuristics::kCompact};
  CHECK(resolved_tuning(settings).garbage_percent == 10);
  CHECK(resolved_tuning(settings).uncommit_delay == 1s);
  settings.tuning.garbage_percent = 25;
  settings.tuning.uncommit_delay = 5s;
  settings.tuning.guaranteed_interval = 0s;
  CHECK(resolved_tuning(settings).garbage_percent == 25);
  CHECK(resolved_tuning(settings).uncommit_delay == 5s);
  Rig{settings}.decline(10, 1h, 0);
}

TEST_CASE("the published level is where the average rate would fire") {
  Rig rig = settled_rig();
  rig.heap.available = 14_MiB;
  rig.decline(1, 1us, 100);
  const Bytes level = rig.policy->trigger_level();
  CHECK(as_double(level) / kMiB == Approx(5 + 100 * 0.081));
  rig.heap.available = level - 1_B;
  CHECK(rig.tick(0s, 0).value().rule == Rule::kAverageRate);
}

TEST_CASE("whatever a policy sees, its figures are finite and a no lowers its level") {
  std::mt19937_64 random{GENERATE(1U, 2U, 3U)};
  const auto magnitude = [&](int digits) {
    return random() % 4 == 0 ? 0
                             : std::pow(10, static_cast<double>(random() % 1000) * digits / 1000);
  };
  Rig rig;
  for (int i = 0; i < 5000; ++i) {
    rig.heap.available = to_bytes(magnitude(8));
    const Trigger decision = rig.tick(1us * magnitude(6), magnitude(5), random() % 10);
    const Outlook& outlook = rig.policy->outlook();
    const double sum = outlook.average_rate.value_or(BytesPerSecond{}).value + outlook.margin +
                       outlook.cycle.value_or(CyclePlan{}).time().count() +
                       (outlook.fast ? outlook.fast->surge.acceleration : 0);
    REQUIRE(std::isfinite(sum));
    REQUIRE((decision || rig.policy->trigger_level() < std::max(rig.heap.available, 1_B)));
    if (decision)
      rig.cycle(1us * magnitude(5), magnitude(5), static_cast<Kind>(2 + (random() % 3)),
                decision->rule);
  }
}

TEST_CASE("the record holds the last 256 declined evaluations and the accepted one") {
  Rig rig;
  Rig other;
  rig.decline(300, 2ms, 100);
  other.decline(1, 2ms, 100);
  rig.heap.available = 9_MiB;
  rig.policy->cycle_started(rig.heap, rig.tick(1us, 100).value());
  const std::vector<Evaluation> rows = rig.policy->record();
  REQUIRE(rows.size() == 257);
  CHECK(ms(rows.front().now) == Approx(90));
  CHECK(rows.front().rule.empty());
  CHECK(rows.front().slow_rate.value().value == Approx(100 * kMiB));
  CHECK(rows.back().rule == "minimum-free");
  CHECK_FALSE(rows.back().slow_rate);
  CHECK_FALSE(rows.back().planned_cycle);

  other.policy->cycle_started(other.heap, {.rule = Rule::kNurseryFull});
  CHECK(other.policy->record().size() == 2);
  CHECK(other.policy->record().back().rule == "nursery-full");

  rig.policy->cycle_ended({.after = rig.heap});
  rig.decline(50, 2ms, 0);
  rig.policy->cycle_started(rig.heap, {});
  CHECK(rig.policy->record().size() <= 2);  // looks at a heap at rest are left out
}

TEST_CASE("the regulator sleeps longer only while nothing changes") {
  RegulatorSleep sleep{{.control_interval_max = 10ms, .control_interval_adjust_period = 1s}};
  CHECK(sleep.next(0s, true) == 1ms);
  CHECK(sleep.next(999ms, false) == 1ms);
  CHECK(sleep.next(1s, false) == 2ms);
  CHECK(sleep.next(1500ms, false) == 2ms);
  CHECK(sleep.next(2s, false) == 4ms);
  CHECK(sleep.next(3s, false) == 8ms);
  CHECK(sleep.next(4s, false) == 10ms);
  CHECK(sleep.next(4001ms, true) == 1ms);
}

}  // namespace
}  // namespace heapling
