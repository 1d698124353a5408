// The throttle, and the recordings that share it, on a clock of the test's own.
#include "heapling/sampler/recorder.h"

#include <cmath>
#include <thread>

#include "catch.h"

using namespace heapling;
using namespace std::chrono_literals;

namespace {

struct Throttled {
  explicit Throttled(const char* rate, std::uint64_t seed = 1)
      : throttle(ThrottleRate(rate), seed, accepted) {}

  // The candidate's site is kept as its event's size.
  void offer(double now, Bytes weight = 1_B, std::uint32_t thread = 1, std::uint64_t site = 0) {
    const Throttle::Verdict verdict = throttle.offer(Seconds{now}, thread, weight);
    if (verdict == Throttle::Verdict::kRefused || verdict == Throttle::Verdict::kLost) return;
    const AllocationEvent event{{.size = {site}}};
    throttle.hold({EventType::kAllocationSample, Seconds{now}, thread, weight, event}, verdict);
  }

  std::map<std::uint64_t, double> by_site() {
    throttle.finish();
    std::map<std::uint64_t, double> sums;
    for (const WeightedEvent& each : accepted) {
      sums[std::get<AllocationEvent>(each.event).size.count] += as_double(each.weight);
    }
    return sums;
  }

  std::vector<WeightedEvent> accepted;
  Throttle throttle;
};

// When each accepted candidate came, of a steady stream.
std::vector<double> accepted(const char* rate, int per_second, double seconds) {
  Throttled stream(rate);
  for (int i = 0; i < per_second * seconds; ++i) stream.offer(static_cast<double>(i) / per_second);
  stream.throttle.finish();
  std::vector<double> times;
  for (const WeightedEvent& each : stream.accepted) times.push_back(each.time.count());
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
  void miss(Bytes size, Bytes new_tlab, int times = 1, bool by_chance = true) {
    for (int i = 0; i < times; ++i) {
      time += 1ms;
      position += size;
      recorder.offer({time, 1, size, position, new_tlab, by_chance}, reported,
                     [&](bool) { return AllocationEvent{{.time = time, .size = size}}; });
    }
  }

  Recorder& recorder;
  Seconds time{};
  Bytes position{};
  Bytes reported{};
};

Bytes total_weight(const Events& events) {
  Bytes sum;
  for (const AllocationEvent& sample : events.of<AllocationEvent>()) sum += sample.weight;
  return sum;
}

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

TEST_CASE("a window that is cut short keeps to the rate") {
  CHECK(accepted("150/s", 10'000, 0.1).size() == 30);
  CHECK(accepted("150/s", 10'000, 0.25).size() == 38);
  CHECK(accepted("100000/s", 200'000, 0.2).size() == 20'000);
}

TEST_CASE("events are spread over their windows, the first as well") {
  const std::vector<double> times = accepted("150/s", 8192, 1);
  REQUIRE(times.size() >= 149);
  for (std::size_t i = 0; i < times.size(); ++i) {
    CHECK(times[i] == Approx((static_cast<double>(i) + 0.5) / 150).margin(2.0 / 150));
  }
}

TEST_CASE("a quiet window's quota is kept for the rest of its second only") {
  Throttled stream("150/s");
  const auto burst = [&](double now, int offers) {
    while (offers-- > 0) stream.offer(now);
    stream.throttle.advance(Seconds{now + 0.21});
    return std::exchange(stream.accepted, {}).size();
  };
  CHECK(burst(0, 1) == 1);
  CHECK(burst(0.25, 1000) == 59);
  for (const double now : {0.5, 0.75, 1.0}) burst(now, 1);
  CHECK(burst(1.25, 1000) == 30);
}

TEST_CASE("on average each site gets its own bytes, however large or early its candidates") {
  constexpr int kSeeds = 200;
  std::map<std::uint64_t, double> mean;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    Throttled stream("150/s", seed);
    for (int i = 0; i < 500; ++i) {
      const double now = i * 1e-4;
      stream.offer(now, i < 50 ? 1000_B : 100_B, 1, i < 50 ? 0 : 1 + (i % 2));
      if (i % 100 == 99) stream.offer(now, 9000_B, 1, 3);
    }
    for (const auto& [site, bytes] : stream.by_site()) mean[site] += bytes / kSeeds;
  }
  CHECK(mean[0] == Approx(50'000).epsilon(0.02));
  CHECK(mean[1] == Approx(22'500).epsilon(0.07));
  CHECK(mean[2] == Approx(22'500).epsilon(0.07));
  CHECK(mean[3] == Approx(45'000).epsilon(0.02));
}

TEST_CASE("a few threads each keep their own bytes, and a thousand lose none") {
  const std::uint32_t threads = GENERATE(4U, 1000U);
  Throttled stream("150/s");
  std::map<std::uint64_t, double> truth;
  for (std::uint32_t i = 0; i < 4000; ++i) {
    const std::uint32_t thread = 1 + (i % threads);
    const Bytes weight = thread == 2 ? 1_KiB : 8_B;
    stream.offer(i * 2e-5, weight, thread, thread);
    truth[thread] += as_double(weight);
  }
  const std::map<std::uint64_t, double> sums = stream.by_site();
  CHECK(stream.accepted.size() == 30);
  if (threads == 4) CHECK(sums == truth);
  double missing = 0;
  for (const auto& [thread, bytes] : truth) missing += bytes;
  for (const auto& [thread, bytes] : sums) missing -= bytes;
  CHECK(missing == 0);
}

TEST_CASE("the highest rate serves every running recording") {
  const char* rate = GENERATE("1/ns", "off");
  Recorder recorder(1);
  Thread thread{recorder};
  Events slow;
  Events fast;
  CHECK_FALSE(recorder.wants_candidates());
  recorder.set(slow, samples_at("0/s"), thread.time);
  thread.miss(128_KiB, 0_B, 100);
  recorder.set(fast, samples_at(rate), thread.time);
  CHECK(slow.all.empty());
  thread.miss(128_KiB, 0_B, 100);
  recorder.set(fast, std::nullopt, thread.time);
  thread.miss(128_KiB, 0_B, 100);
  recorder.set(slow, std::nullopt, thread.time);
  CHECK(fast.all.size() == 100);
  CHECK(slow.all.size() == 100);
  CHECK_FALSE(recorder.wants_candidates());
}

TEST_CASE("weights add up to the bytes allocated, whatever is refused") {
  Recorder recorder(1);
  Thread thread{recorder};
  Events events;
  recorder.set(events, samples_at("10/s"), thread.time);
  thread.miss(2_KiB, 2_KiB, 5000);
  recorder.set(events, std::nullopt, thread.time);
  CHECK(events.all.size() == 50);
  CHECK(total_weight(events) == thread.position);
}

TEST_CASE("an object that no TLAB would hold stands for itself alone") {
  Recorder recorder(1);
  Thread thread{recorder};
  Events events;
  recorder.set(events, samples_at("off"), thread.time);
  thread.position += 1_KiB;
  thread.miss(1_MiB, 0_B, 1, false);
  thread.position += 1_KiB;
  thread.miss(16_B, 2_KiB);
  recorder.set(events, std::nullopt, thread.time);
  CHECK(events.of<AllocationEvent>().at(0).weight == 1_MiB);
  CHECK(events.of<AllocationEvent>().at(1).weight == 2_KiB + 16_B);
}

TEST_CASE("recordings that overlap each weigh their own span, and share one ceiling") {
  Recorder recorder(1);
  Thread thread{recorder};
  Events whole;
  recorder.set(whole, samples_at("150/s"), thread.time);
  for (int round = 0; round < 10; ++round) {
    thread.miss(2_KiB, 2_KiB, 70);
    Events brief;
    thread.reported = thread.position += 100_B;
    recorder.set(brief, samples_at("150/s"), thread.time, {{1, 100_B}});
    thread.miss(2_KiB, 2_KiB, 30);
    recorder.set(brief, std::nullopt, thread.time);
    CHECK(total_weight(brief) == 60_KiB);
  }
  recorder.set(whole, std::nullopt, thread.time);
  CHECK(total_weight(whole) == thread.position);
  CHECK(whole.all.size() <= 150);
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
    recorder.set(events, RecordingOptions{}.enable(type), 0s);
    happenings();
    recorder.set(events, std::nullopt, 0s);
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
  recorder.set(steady, samples_at("off"), 0s);
  {
    const auto allocate = [&] { Thread{recorder}.miss(2_KiB, 2_KiB, 10'000); };
    const std::jthread first(allocate);
    const std::jthread second(allocate);
    for (int i = 0; i < 50; ++i) {
      Events brief;
      recorder.set(brief, samples_at("1/s"), 0s);
      recorder.set(brief, std::nullopt, 0s);
    }
  }
  CHECK(steady.all.size() > 15'000);
  recorder.set(steady, std::nullopt, 0s);
  CHECK(steady.all.size() == 20'000);
}
