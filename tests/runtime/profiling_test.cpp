// The profile, the sample listener and recordings, on a real heap.
#include "catch.h"
#include "heapling/runtime/heap_parts.h"
#include "heapling/support/platform/sanitizers.h"
#include "objects.h"

using namespace heapling;
using namespace heapling::test;

namespace {

constexpr TlabSettings kTinyTlabs{.resize = false, .size = 2_KiB};
constexpr TlabSettings kNoTlabs{.enabled = false};

Settings sampled(Bytes interval, TlabSettings tlab = {}, Bytes size = 16_MiB) {
  return {.max_size = size, .tlab = tlab, .sample_interval = interval};
}

void make_arrays(Mutator& m, Bytes size, std::uint64_t count) {
  while (count-- > 0) m.make_uninitialized_array<std::byte>(size.count - 8);
}

ProfileRow row_of(const Profile& profile, std::string_view type) {
  for (const ProfileRow& row : profile.by_type()) {
    if (row.type.ends_with(type)) return row;
  }
  return {};
}

RecordingOptions samples_at(const char* rate) {
  return RecordingOptions{}.enable(EventType::kAllocationSample, rate);
}

std::vector<AllocationEvent> allocations(const Recording& recording, EventType kind) {
  std::vector<AllocationEvent> found;
  for (const RecordedEvent& event : recording.events()) {
    const auto* allocation = std::get_if<AllocationEvent>(&event);
    if (allocation != nullptr && allocation->kind == kind) found.push_back(*allocation);
  }
  return found;
}

int make_at_two_sites(Mutator& m) {
  for (int i = 0; i < 3000; ++i) m.make<Node>();
  for (int i = 0; i < 1000; ++i) m.make<Node>();
  return __LINE__ - 2;
}

}  // namespace

// So the coverage that tests/sampler shows for the sampler alone holds for every TLAB size.
TEST_CASE("the same objects are sampled whatever the TLABs, and whenever cycles come") {
  const TlabSettings tlab = GENERATE(TlabSettings{}, kTinyTlabs, kNoTlabs);
  const std::uint64_t seed = GENERATE(1, 2);
  Settings settings = sampled(8_KiB, tlab, 32_MiB);
  settings.sample_seed = seed;
  Heap heap{settings};
  std::vector<std::uint64_t> taken;
  std::vector<std::uint64_t> expected;
  std::uint64_t i = 0;
  heap.set_sample_listener([&](Mutator&, const HeapSample&, Ref<Any>) { taken.push_back(i); });
  heap.run([&](Mutator& m) {
    PoissonSampler model{seed, 1};
    model.restart(8_KiB, {});
    Generator sizes{seed, 99};
    for (Bytes position; i < 20'000; ++i) {
      const Bytes size = i % 4000 == 7 ? 8_MiB : 16_B + 8_B * (sizes.next() % (1U << (i % 11)));
      make_arrays(m, size, 1);
      if ((position += size) < model.next_sample()) continue;
      model.take(size, position);
      expected.push_back(i);
    }
  });
  CHECK(expected.size() > 1000);
  CHECK(taken == expected);
  CHECK(heap.statistics().pauses > 0);
}

TEST_CASE("the number of samples does not depend on the allocation path") {
  const TlabSettings tlab = GENERATE(TlabSettings{.resize = false, .size = 4_KiB},
                                     TlabSettings{.resize = false, .size = 256_KiB}, kNoTlabs);
  Settings settings = sampled(512_KiB, tlab, 64_MiB);
  settings.region_size = 256_KiB;
  Heap heap{settings};
  // The sanitizers' shadow of 4 GB costs too much; a tenth shows the same.
  const double part = core::kAsan || core::kTsan ? 0.1 : 1;
  heap.run([&](Mutator& m) { make_arrays(m, 1400_B, static_cast<std::uint64_t>(3e6 * part)); });
  CHECK(heap.profile().total().allocated.samples ==
        Approx(8000 * part).margin(447 * std::sqrt(part)));
}

TEST_CASE("ten thousand short lives are sampled like one long one") {
  Heap heap{sampled(512_KiB)};
  for (int i = 0; i < 10'000; ++i) heap.run([](Mutator& m) { make_arrays(m, 64_B, 64); });
  CHECK(heap.profile().total().allocated.samples == Approx(78).margin(44));
}

TEST_CASE("exact counts stand beside the estimates, by site") {
  Settings settings = sampled(256_B);
  settings.exact = true;
  Heap heap{settings};
  on_threads(heap, 2, [](Mutator& m, unsigned) { make_at_two_sites(m); });
  heap.run([&](Mutator& m) {  // this thread's counts are read while it is still attached
    const int line = make_at_two_sites(m);
    const std::vector<ProfileRow> sites = heap.profile().by_site();
    REQUIRE(sites.size() == 2);
    CHECK_THAT(sites[0].frames.at(0).function, ContainsSubstring("make_at_two_sites"));
    CHECK(sites[0].frames[0].line == line);
    CHECK(sites[1].frames[0].line == line + 1);
    CHECK(sites[0].exact_objects == 9000);
    CHECK(sites[1].exact_objects == 3000);
    CHECK(sites[0].allocated.objects.value == Approx(9000).epsilon(0.15));
  });
  CHECK(heap.profile().total().exact_bytes == heap.statistics().total.allocated);
}

TEST_CASE("a new interval holds at once, on every thread, and a bad one changes nothing") {
  Heap heap{{.max_size = 16_MiB}};
  const auto samples = [&] { return heap.profile().total().allocated.samples; };
  heap.run([&](Mutator& m) {
    list(m, 10);  // takes a TLAB with room to spare
    CHECK(samples() == 0);
    heap.spawn("", [&](Mutator&) { heap.set_sample_interval(0_B); }).join();
    list(m, 10);
    CHECK(samples() == 10);
    CHECK_THROWS_WITH(heap.set_sample_interval(Bytes{~0ULL}), ContainsSubstring("sample-interval"));
    list(m, 10);
    CHECK(samples() == 20);
    heap.set_sample_interval(1_KiB);
    list(m, 20'000);
    heap.set_sample_interval(std::nullopt);
    list(m, 20'000);
  });
  CHECK(heap.profile().total().allocated.objects.value == Approx(20'020).epsilon(0.2));
}

TEST_CASE("reading the profile in any phase keeps nothing alive") {
  const CycleKind kind = GENERATE(CycleKind::kYoung, CycleKind::kMajor, CycleKind::kFull);
  Settings settings = verified();
  settings.sample_interval = 0_B;
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Root kept{m, list(m, 100)};
    const Weak dropped{m, list(m, 400)};
    CHECK(heap.profile().total().live.samples == 500);
    steps.start(kind);
    while (steps.step()) {
      CHECK(heap.profile(Liveness::kReachable).total().live.samples == 100);
      heap.profile();
    }
    CHECK_FALSE(dropped.get(m));
    const Tally total = heap.profile().total();
    CHECK(total.live.objects.value == 100);
    CHECK(total.allocated.objects.value == 500);
  });
}

TEST_CASE("the profile's handles are bounded by what is uncollected, not by the run") {
  Heap heap{sampled(0_B, {}, 1_MiB)};
  heap.run([](Mutator& m) { make_garbage(m, 16_MiB); });
  CHECK(heap.profile().total().allocated.samples == 65'536);
  CHECK(heap.parts().roots.weaks.begin_scan(false) <= 2 * 4096 / 256 + 1);
}

TEST_CASE("a listener gets the finished object, and may allocate, collect and throw") {
  Settings settings = verified();
  settings.sample_interval = 0_B;
  Heap heap{settings};
  std::int64_t seen = 0;
  heap.set_sample_listener([&](Mutator& m, const HeapSample& sample, Ref<Any> object) {
    CHECK(sample.type.ends_with("Node"));
    CHECK(sample.thread == 1);
    CHECK(sample.weight.bytes == as_double(sample.size));
    const std::int64_t value = object.as<Node>()->value;
    if (value < 0) throw std::runtime_error{"negative"};
    seen += value;
    make_garbage(m, 1_KiB);
    m.collect(CycleKind::kYoung);
    if (value == 5) heap.set_sample_listener({});
  });
  heap.run([&](Mutator& m) {
    CHECK_THROWS_WITH(m.make<Node>(nullptr, -1), "negative");
    CHECK(sum(list(m, 9)) == sum_to(9));
  });
  CHECK(seen == sum_to(5));
  CHECK(row_of(heap.profile(), "byte[]").allocated.samples == 20);
}

TEST_CASE("each fiber may supply a stack of its own") {
  Heap heap{sampled(0_B)};
  const auto script = [](std::string name, int count) {
    return [=](Mutator& m) {
      const StackSource source{m, [&](std::size_t depth) {
                                 return std::vector(depth, StackFrame{name, "a.lox", count});
                               }};
      for (int i = 0; i < count; ++i) {
        m.make<Node>();
        m.yield();
      }
    };
  };
  heap.run([&](Mutator& m) {
    Fiber first = m.spawn(script("first", 3));
    Fiber second = m.spawn(script("second", 2));
    first.join();
    m.spawn([](Mutator& own) { own.make<Node>(); }).join();
  });
  const Profile profile = heap.profile();
  const std::vector<ProfileRow> sites = profile.by_site();
  REQUIRE(sites.size() == 3);
  CHECK(sites[0].frames[0] == StackFrame{"first", "a.lox", 3});
  CHECK(sites[0].allocated.samples == 3);
  CHECK(sites[1].allocated.samples == 2);
  CHECK_THAT(sites[2].frames.at(0).file, ContainsSubstring("profiling_test.cpp"));
  for (const ProfileRow& row : profile.rows) CHECK(row.frames.size() <= kMaxStackDepth);
}

TEST_CASE("a recording at 0/s is empty alone, and gets what one at 1/ns gets beside it") {
  Heap heap{{.max_size = 64_MiB, .tlab = kTinyTlabs}};
  heap.run(
      [&](Mutator& m) {
        Recording alone{heap, samples_at("0/s")};
        make_arrays(m, 128_KiB, 100);
        alone.stop();
        CHECK(alone.events().empty());

        Recording slow{heap, samples_at("0/s")};
        Recording fast{heap, samples_at("1/ns")};
        make_arrays(m, 128_KiB, 100);
        CHECK_THROWS_AS(fast.events(), UsageError);
        fast.stop();
        slow.stop();
        const auto events = allocations(fast, EventType::kAllocationSample);
        CHECK(events.size() == 100);
        // The first as well: nothing from before the recording is in its weight.
        CHECK(std::ranges::count(events, 128_KiB, &AllocationEvent::weight) == 100);
        CHECK(std::ranges::count(events, "byte[]", &AllocationEvent::type) == 100);
        CHECK(std::ranges::count(events, "main", &AllocationEvent::thread_name) == 100);
        CHECK_THAT(Symbolizer{}.frames_of(events.at(0).stack).at(0).function,
                   ContainsSubstring("make_arrays"));
        CHECK(slow.events().size() == 100);
      },
      "main");
}

TEST_CASE("a recording weighs nothing from before it began, whatever else is recording") {
  const TlabSettings tlab = GENERATE(kTinyTlabs, kNoTlabs);
  const char* standing_rate = GENERATE("0/s", "1/s", "150/s");
  Heap heap{{.max_size = 16_MiB, .tlab = tlab}};
  heap.run([&](Mutator& m) {
    const Recording standing{heap, samples_at(standing_rate)};
    for (int round = 0; round < 2; ++round) {
      make_arrays(m, 256_B, 10'003);
      Recording brief{heap, samples_at("off")};
      make_arrays(m, 256_B, 1024);
      brief.stop();
      Bytes weight;
      for (const auto& each : allocations(brief, EventType::kAllocationSample))
        weight += each.weight;
      CHECK(weight <= 256_KiB);
      CHECK(weight >= 253_KiB);
    }
  });
}

TEST_CASE("a recording's events agree with the heap's own counts") {
  Settings settings = scheduled(3);
  settings.tlab = kTinyTlabs;
  Heap heap{settings};
  RecordingOptions options = RecordingOptions::standard("0/s");
  options.stacks = false;
  Recording recording{heap, options.enable(EventType::kNewTlab).enable(EventType::kOutsideTlab)};
  on_threads(heap, 3, [](Mutator& m, unsigned) {
    for (int i = 0; i < 1000; ++i) make_arrays(m, i % 10 == 0 ? 5_KiB : 256_B, 1);
  });
  heap.run([](Mutator& m) { m.collect(CycleKind::kFull); });
  recording.stop();

  const Statistics counts = heap.statistics();
  Bytes received;
  for (const auto& event : allocations(recording, EventType::kNewTlab)) received += event.tlab_size;
  CHECK(received == counts.total.tlab.received);
  const auto outside = allocations(recording, EventType::kOutsideTlab);
  CHECK(outside.size() == counts.total.tlab.outside);
  CHECK(outside.at(0).stack == CallStack{});
  std::uint64_t pauses = 0;
  Seconds paused{};
  for (const RecordedEvent& event : recording.events()) {
    if (const auto* cycle = std::get_if<CollectionEvent>(&event)) paused -= cycle->sum_of_pauses;
    const auto* phase = std::get_if<PhaseEnded>(&event);
    if (phase == nullptr || !is_pause(phase->phase)) continue;
    ++pauses;
    paused += phase->duration;
  }
  CHECK(pauses == counts.pauses);
  CHECK(paused.count() == Approx(0).margin(1e-12));
  CHECK_FALSE(heap.parts().events.listening());
}

TEST_CASE("recordings, profiles and intervals come and go while threads allocate") {
  const std::optional<std::uint64_t> schedule =
      GENERATE(std::optional<std::uint64_t>{}, 1U, 2U, 3U);
  Settings settings = verified(2_MiB);
  settings.schedule = schedule;
  Heap heap{settings};
  Recording whole{heap, samples_at("off")};
  std::atomic<int> intact{0};
  on_threads(heap, 3, [&](Mutator& m, unsigned thread) {
    const Root kept{m, list(m, 500)};
    for (unsigned round = 0; round < 10; ++round) {
      heap.set_sample_interval(512_B * (round + thread));
      Recording brief{heap, samples_at("10/s")};
      make_garbage(m, 256_KiB);
      brief.change(RecordingOptions::standard());
      heap.profile(Liveness::kReachable);
    }
    intact += sum(kept) == sum_to(500) ? 1 : 0;
  });
  whole.stop();
  CHECK(intact == 3);
  Bytes weight;
  for (const auto& event : allocations(whole, EventType::kAllocationSample)) weight += event.weight;
  const double allocated = as_double(heap.statistics().total.allocated);
  CHECK(as_double(weight) <= allocated);
  CHECK(as_double(weight) >= allocated - (3 * as_double(heap.settings().region_size)));
  CHECK(heap.profile().total().allocated.bytes.value == Approx(allocated).epsilon(0.12));
}
