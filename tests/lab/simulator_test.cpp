// The simulator, its loads, and the decision record that it shares with real runs.
#include "heapling/lab/simulator.h"

#include <algorithm>
#include <sstream>

#include "catch.h"
#include "heapling/lab/simulate/load_reader.h"
#include "heapling/report/formats/trigger_csv.h"
#include "heapling/report/terminal/trigger_text.h"

namespace heapling {
namespace {

using namespace std::chrono_literals;

Scenario scenario(std::string_view load, Bytes peak, Seconds duration = 20s) {
  const BuiltInLoad& found = *std::ranges::find(built_in_loads(), load, &BuiltInLoad::name);
  return {.load = found.with_peak(peak / Seconds{1}), .duration = duration};
}

Simulation run(const Scenario& scenario, Settings settings = {}, Listener* listener = nullptr) {
  settings.max_size = 256_MiB;
  settings.mode = Mode::kSingle;
  settings = resolve(settings);
  return simulate(scenario, settings, *make_policy(settings), listener);
}

const Settings kWithoutSpikeRules{.tuning = {.spike_rules = false}};

TEST_CASE("the simulator allocates what its load says, and skips no look") {
  const auto [load, mean] = GENERATE(table<std::string, double>({{"steady", 1},
                                                                 {"step", 0.55},
                                                                 {"ramp", 0.05},
                                                                 {"burst", 0.145},
                                                                 {"wave", 0.5},
                                                                 {"idle", 0.05}}));
  const Simulation result = run(scenario(load, 1_GiB));
  CHECK(share(result.allocated, 20_GiB) == Approx(mean).epsilon(0.01));
  CHECK(result.stalls == 0);
  if (load == "steady") CHECK(result.evaluations >= 20'000);
  if (load == "idle") CHECK(result.evaluations < 1500);
}

TEST_CASE("the spike rules spare mutators most of their waiting on a ramp") {
  const Scenario ramp = scenario("ramp", 5_GiB, 240s);
  const Simulation without = run(ramp, kWithoutSpikeRules);
  CHECK(without.stalls >= 20);
  CHECK(run(ramp).stalled < without.stalled / 5);
}

TEST_CASE("the spike rules add few cycles to a steady load") {
  Scenario steady = scenario("steady", GENERATE(256_MiB, 2_GiB));
  steady.noise = GENERATE(0.0, 0.1, 0.5);
  CHECK(run(steady).cycles * 10 <= run(steady, kWithoutSpikeRules).cycles * 11);
}

TEST_CASE("refills start cycles in time on a heap that does not outlast a sleep") {
  Scenario burst = scenario("burst", 100_GiB, 2s);
  burst.cycle_time = 20us;
  const Simulation result = run(burst);
  CHECK(result.cycles > 50);
  CHECK(result.stalls == 0);
}

TEST_CASE("the heuristics trade cycles for stalls") {
  const auto with = [](Heuristics heuristics) {
    return run(scenario("steady", 3_GiB, 5s), {.heuristics = heuristics});
  };
  const Simulation adaptive = with(Heuristics::kAdaptive);
  const Simulation passive = with(Heuristics::kPassive);
  CHECK(adaptive.stalls == 0);
  CHECK(with(Heuristics::kStatic).stalls > 0);
  CHECK(with(Heuristics::kCompact).cycles > adaptive.cycles);
  CHECK(with(Heuristics::kAggressive).collecting >= 4.99s);
  CHECK(passive.stalls == passive.cycles);
  CHECK(passive.causes.at("allocation-failure") == passive.cycles);
}

TEST_CASE("a leak ends in out of memory, with the heap nearly all live") {
  const Simulation result =
      run(scenario("leak", 1_GiB),
          {.heuristics = GENERATE(Heuristics::kAdaptive, Heuristics::kPassive)});
  CHECK(result.out_of_memory);
  CHECK(result.elapsed > 17s);
}

TEST_CASE("a soft maximum is kept, unless live data would make cycles run back to back") {
  const Scenario steady = scenario("steady", 256_MiB);
  CHECK(run(steady, {.soft_max_size = 160_MiB}).least_available > 90_MiB);
  CHECK(run(steady, {.soft_max_size = 32_MiB}).collecting < steady.duration * 0.4);
}

TEST_CASE("a scenario that cannot be run is refused") {
  Scenario steady = scenario("steady", 1_GiB, 1000h);
  CHECK_THROWS_WITH(run(steady), ContainsSubstring("--duration") && ContainsSubstring("at most"));
  steady.live = 256_MiB;
  CHECK_THROWS_WITH(run(steady), ContainsSubstring("--live"));
}

Load read(const std::string& text) {
  std::istringstream csv{text};
  return read_load(csv);
}

TEST_CASE("a load is read as people save it") {
  const Load load =
      read(GENERATE(as<std::string>{}, "time,rate\n0,0\n0.5,1048576\n", "0,0\n500ms,1M",
                    "\xEF\xBB\xBFTime , Rate\r\n\r\n100,0\r\n100.5, 1 MiB/s\r\n,\r\n",
                    "# measured\nnote;\"Allocation rate (MiB/s)\";time_ms\n\"a, b\";0;0\n;1;500\n",
                    "time [s]\trate [B/s]\n0\t0.0\n5e-1\t1048576.25\n"));
  REQUIRE(load.points.size() == 2);
  CHECK(load.points[0].rate.value == 0);
  CHECK(load.points[1].time == 0.5s);
  CHECK(load.points[1].rate.value == 1 << 20);
}

TEST_CASE("a load that could be misread is refused with its line") {
  const auto [text, complaint] = GENERATE(table<std::string, std::string>(
      {{"", "two different times"},
       {"time,rate\n1,5\n1,6\n", "two different times"},
       {"time,bytes\n0,0\n", "line 1: no column is named rate"},
       {"time,rate,peak rate\n", "two columns are named rate"},
       {"time,rate\n0,5,100\n", "line 2: there are 3 cells"},
       {"time,rate\n0,-5\n", "line 2: the rate cannot be '-5'"},
       {"time,rate\n0\n", "line 2: the rate cannot be ''"},
       {"time,rate (words)\n0,5\n", "the rate cannot be '5words'"},
       {"time,rate\n0,1\nnan,1\n", "line 3: the time cannot be"},
       {"time,rate\n#DIV/0!,1\n", "line 2: the time cannot be"},
       {"time,rate\n2,1\n1,1\n", "line 3: the time 1 is earlier"}}));
  CHECK_THROWS_WITH(read(text), ContainsSubstring(complaint));
}

TEST_CASE("the decision record has microseconds, empty cells for unknowns, and names as text") {
  std::ostringstream out;
  TriggerCsv csv{out};
  csv.on(TriggersEvaluated{7,
                           CycleKind::kMajor,
                           {{.now = 1000250us,
                             .capacity = 100_B,
                             .fast_rate = BytesPerSecond{3 << 19},
                             .spiking = false},
                            {.rule = "=a,\"b\""}}});
  const std::string text = out.str();
  CHECK(std::ranges::count(text.substr(0, text.find('\n')), ',') == 23);
  CHECK(text.substr(text.find('\n') + 1) ==
        "7,major,1.000250,100,0,0,0,0,,0,,,,1.500,,,,,,,no,,,\n"
        "7,major,0.000000,0,0,0,0,0,,0,,,,,,,,,,,,,,\"'=a,\"\"b\"\"\"\n");
}

TEST_CASE("a trigger's sentence holds the figures compared") {
  CHECK(describe({.rule = Rule::kMinimumFree, .amount = 9_MiB, .limit = 10_MiB}) ==
        "minimum-free: 9.00 MiB is available, below the minimum of 10.0 MiB");
  CHECK(describe(custom_rule("half-full", 1_KiB, 2_KiB)) ==
        "half-full: the policy's own rule compared 1.00 KiB with 2.00 KiB");
  CHECK(describe({.rule = Rule::kAcceleration,
                  .amount = 22_MiB,
                  .limit = 21_MiB,
                  .rate = {1 << 30},
                  .acceleration = 1 << 20,
                  .horizon = 22ms,
                  .from_predictor = true,
                  .deviations = 1.8,
                  .spike_headroom = 5_MiB,
                  .penalty_headroom = 10_MiB}) ==
        "acceleration: at 1.00 GiB/s and rising by 1.00 MiB/s each second, the 22.0 ms until a "
        "cycle could end need 22.0 MiB, but 21.0 MiB is allocatable (cycle time from the trend; "
        "margin 1.80 deviations; headroom 5.00 MiB for spikes and 10.0 MiB of penalty)");
}

}  // namespace
}  // namespace heapling
