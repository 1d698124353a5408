// The throttle, and the recordings that share it, on a clock of the test's own.
#include "heapling/sampler/recorder.h"

#include <cmath>
#include <thread>

#include "catch.h"

using namespace heapling;
using namespace std::chrono_literals;

namespace {

// When each accepted candidate came, of a steady stream.
std::vector<double> accepted(const char* rate, int per_second, int seconds) {
  Throttle throttle(ThrottleRate(rate), 1);
  std::vector<double> times;
  for (int i = 0; i < per_second * seconds; ++i) {
    const double now = static_cast<double>(i) / per_second;
    if (throttle.offer(Seconds{now})) times.push_back(now);
  }
  return times;
}

struct Events final : RecordingSink {
  void write(const RecordedEvent& event) override { all.push_back(event); }

  template <class Kind>
  std::vector<Kind> of() const {
    std::vector<Kind> found;
    for (const RecordedEvent& event : all) {
      if (const auto* match = std::get_if<Kind>(&event)) found.push_back(*match);
    }
    return found;
  }

  std::vector<RecordedEvent> all;
};

struct Thread {
  // One miss every millisecond.
  void miss(Bytes size, Bytes new_tlab, int times = 1) {
    for (int i = 0; i < times; ++i) {
      time += 1ms;
      position += size;
      recorder.offer({time, size, position, new_tlab, 2_KiB}, reported,
                     [&](bool) { return AllocationEvent{{.time = time, .size = size}}; });
    }
  }

  Recorder& recorder;
  Seconds time{};
  Bytes position{};
  Bytes reported{};
};

RecordingOptions samples_at(const char* rate) {
  return RecordingOptions{}.enable(EventType::kAllocationSample, rate);
}

}  // namespace

TEST_CASE("rates become quotas and windows") {
  const auto check = [](const char* text, std::uint64_t quota, Seconds window) {
    CAPTURE(text);
    CHECK(ThrottleRate(text).quota(4) == quota);
    CHECK(ThrottleRate(text).window() == window);
  };
  check("150/s", 30, 200ms);
  check(" 150 / s\r\n", 30, 200ms);
  check("1/ns", 200'000'000, 200ms);
  check("9/s", 9, 1s);
  check("599/m", 599, 1min);
  check("600/m", 2, 200ms);
  check("35999/h", 35'999, 1h);
  check("864000/d", 2, 200ms);
  check("18446744073709551615/ns", UINT64_MAX / 5, 200ms);
  CHECK(ThrottleRate("14/s").quota(0) == 3);
  CHECK(ThrottleRate("off").per_second() > ThrottleRate("18446744073709551615/ns").per_second());
}

TEST_CASE("a malformed rate is refused when it is set, and the old one stays") {
  const char* text = GENERATE("abc", "20O/s", "-2/s", "5/", "", "99999999999999999999/s", "5/x",
                              "5/10s", "5/S", "5/s/s", "/s", "150", "1.5/s", "+5/s");
  RecordingOptions options = samples_at("150/s");
  CHECK_THROWS_WITH(options.enable(EventType::kAllocationSample, text),
                    ContainsSubstring("'" + std::string(text) + "' is not a throttle rate"));
  CHECK(options.enabled.at(EventType::kAllocationSample).per_second() == 150);
}

TEST_CASE("skips are geometric") {
  CHECK(geometric_skip(30, 10'000, 0.5) == 231);
  CHECK(geometric_skip(30, 10'000, 1e-9) == 1);
  CHECK(geometric_skip(30, 30, 0.5) == 1);
}

TEST_CASE("a throttle delivers its rate, and never more") {
  CHECK(accepted("0/s", 1000, 60).empty());
  CHECK(accepted("off", 1000, 60).size() == 60'000);
  CHECK(accepted("1/ns", 1000, 60).size() == 60'000);
  for (const auto& [rate, ceiling] :
       {std::pair{"14/s", 840U}, {"150/s", 9000U}, {"1/s", 60U}, {"100/m", 100U}}) {
    const std::size_t count = accepted(rate, 1000, 60).size();
    CHECK(count <= ceiling);
    CHECK(count >= 0.95 * ceiling);
  }
}

TEST_CASE("candidates further apart than a window all pass") {
  CHECK(accepted("150/s", 2, 30).size() == 60);
}

TEST_CASE("events are spread over their windows") {
  // 2^13 a second, so that each window is 1639 candidates exactly.
  const std::vector<double> times = accepted("150/s", 8192, 10);
  const auto early = std::ranges::count_if(
      times, [](double time) { return std::lround(time * 8192) % 1639 < 1639 / 2; });
  CHECK(static_cast<double>(early) / static_cast<double>(times.size()) == Approx(0.5).margin(0.05));
}

TEST_CASE("a quiet window's quota is kept for the rest of its second only") {
  Throttle throttle(ThrottleRate("150/s"), 1);
  const auto burst = [&](double now, int offers) {
    int passed = 0;
    while (offers-- > 0) passed += throttle.offer(Seconds{now}) ? 1 : 0;
    return passed;
  };
  CHECK(burst(0, 1) == 1);
  CHECK(burst(0.25, 1000) == 59);
  for (const double now : {0.5, 0.75, 1.0}) burst(now, 1);
  CHECK(burst(1.25, 1000) == 30);
}

TEST_CASE("the highest rate serves every running recording") {
  const char* rate = GENERATE("1/ns", "off");
  Recorder recorder(1);
  Thread thread{recorder};
  Events slow;
  Events fast;
  CHECK_FALSE(recorder.wants_candidates());
  recorder.set(slow, samples_at("0/s"));
  thread.miss(128_KiB, 0_B, 100);
  recorder.set(fast, samples_at(rate));
  CHECK(slow.all.empty());
  thread.miss(128_KiB, 0_B, 100);
  recorder.set(fast, std::nullopt);
  thread.miss(128_KiB, 0_B, 100);
  recorder.set(slow, std::nullopt);
  CHECK(fast.all.size() == 100);
  CHECK(slow.all.size() == 100);
  CHECK_FALSE(recorder.wants_candidates());
}

TEST_CASE("weights add up to the bytes allocated, whatever is refused") {
  Recorder recorder(1);
  Thread thread{recorder};
  Events events;
  recorder.set(events, samples_at("10/s"));
  thread.miss(2_KiB, 2_KiB, 5000);
  recorder.set(events, std::nullopt);
  const auto samples = events.of<AllocationEvent>();
  REQUIRE(samples.size() == Approx(50).margin(3));
  Bytes sum;
  for (const AllocationEvent& sample : samples) sum += sample.weight;
  CHECK(sum == 2_KiB * static_cast<std::uint64_t>(std::lround(samples.back().time / 1ms)));
}

TEST_CASE("small outside allocations wait for a TLAB's worth of bytes") {
  Recorder recorder(1);
  Events events;
  recorder.set(events, samples_at("off"));
  Thread{recorder}.miss(512_B, 0_B, 40);
  recorder.set(events, std::nullopt);
  CHECK(events.all.size() == 10);
}

TEST_CASE("a large object competes as the refills that it stands for") {
  Recorder recorder(1);
  Thread thread{recorder};
  Events events;
  recorder.set(events, samples_at("10/s"));
  for (int round = 0; round < 500; ++round) {
    thread.miss(2_KiB, 2_KiB, 16);
    thread.miss(32_KiB, 0_B);
  }
  recorder.set(events, std::nullopt);
  const auto samples = events.of<AllocationEvent>();
  CHECK(std::ranges::count(samples, 32_KiB, &AllocationEvent::size) * 3 > std::ssize(samples));
}

TEST_CASE("each kind of event is recorded only once enabled") {
  Recorder recorder(1);
  const auto happenings = [&] {
    Thread thread{recorder};
    thread.miss(16_B, 4_KiB);
    thread.miss(1_MiB, 0_B);
    recorder.on(CycleStarted{.cycle = 3});
    recorder.on(PhaseEnded{.cycle = 3, .phase = Phase::kFlip, .duration = 2s});
    recorder.on(PhaseEnded{.cycle = 3, .phase = Phase::kEvacuate, .duration = 9s});
    recorder.on(PhaseEnded{.cycle = 3, .phase = Phase::kCleanup, .duration = 1s});
    recorder.on(CycleEnded{.cycle = 3, .after = {.old = 1_MiB}});
  };
  const auto record = [&](EventType type) {
    Events events;
    recorder.set(events, RecordingOptions{}.enable(type));
    happenings();
    recorder.set(events, std::nullopt);
    happenings();
    return events;
  };
  const Events tlabs = record(EventType::kNewTlab);
  CHECK(tlabs.all.size() == 1);
  CHECK(tlabs.of<AllocationEvent>().at(0).tlab_size == 4_KiB);
  const Events outside = record(EventType::kOutsideTlab);
  CHECK(outside.all.size() == 1);
  CHECK(outside.of<AllocationEvent>().at(0).kind == EventType::kOutsideTlab);
  CHECK(record(EventType::kPhase).of<PhaseEnded>().size() == 3);
  CHECK(record(EventType::kHeapSummary).of<HeapSummaryEvent>().at(1).usage.old == 1_MiB);
  const Events cycles = record(EventType::kCollection);
  CHECK(cycles.all.size() == 1);
  CHECK(cycles.of<CollectionEvent>().at(0).sum_of_pauses == 3s);
  CHECK(cycles.of<CollectionEvent>().at(0).longest_pause == 2s);
}

TEST_CASE("events flow out while recording, and none is lost as other recordings come and go") {
  Recorder recorder(1);
  Events steady;
  recorder.set(steady, samples_at("off"));
  {
    const auto allocate = [&] { Thread{recorder}.miss(2_KiB, 2_KiB, 10'000); };
    const std::jthread first(allocate);
    const std::jthread second(allocate);
    for (int i = 0; i < 50; ++i) {
      Events brief;
      recorder.set(brief, samples_at("1/s"));
      recorder.set(brief, std::nullopt);
    }
  }
  CHECK(steady.all.size() > 15'000);
  recorder.set(steady, std::nullopt);
  CHECK(steady.all.size() == 20'000);
}
