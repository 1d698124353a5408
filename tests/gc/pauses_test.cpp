// What a pause may depend on, and what a waiting thread may be woken for. Each test counts work.
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <thread>

#include "catch.h"
#include "concurrent.h"
#include "heapling/heuristics/termination.h"
#include "heapling/support/platform/mapping.h"
#include "heapling/support/platform/sleepers.h"

namespace heapling::test {
namespace {

using namespace std::chrono_literals;
using enum Phase;

// Runs the next step, which must be this pause. Touching a region's record meanwhile is a fault.
void step_without_records(Stepper& steps, Heap& heap, Phase pause) {
  const std::span records = std::as_writable_bytes(concurrent(heap).regions.all());
  const std::size_t skipped =
      -reinterpret_cast<std::uintptr_t>(records.data()) % core::kLargestPage;
  const std::size_t size = (records.size() - skipped) / core::kLargestPage * core::kLargestPage;
  REQUIRE(mprotect(&records[skipped], size, PROT_NONE) == 0);
  const std::optional<Phase> done = steps.step();
  REQUIRE(mprotect(&records[skipped], size, PROT_READ | PROT_WRITE) == 0);
  REQUIRE(done == pause);
}

TEST_CASE("a pause fills in the state table, and visits no region's record") {
  Heap heap{{.max_size = 96_MiB, .region_size = 32_KiB, .pretouch = true, .schedule = 1}};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Global kept{m, m.make_array<Field<ByteArray>>(1400)};
    const auto fill = [&](bool keep) {
      for (std::size_t i = 0; i < 2800; ++i) {
        const Ref array = m.make_uninitialized_array<std::byte>(30'000);
        if (keep && i % 2 == 0) kept.get(m)[i / 2] = array;
      }
    };
    fill(false);
    steps.start(CycleKind::kYoung);
    step_without_records(steps, heap, kFlip);
    steps.finish();
    CHECK(heap.statistics().usage.used() < 1_MiB);

    fill(true);
    steps.start(CycleKind::kMajor);
    step_without_records(steps, heap, kInitMark);
    steps.run_through(kMark);
    step_without_records(steps, heap, kFinalMark);
    steps.run_through(kSelect);
    step_without_records(steps, heap, kCleanup);
    steps.finish();
    CHECK(heap.statistics().usage.old < 48_MiB);

    make_garbage(m, 40_MiB);
    steps.start(CycleKind::kYoung);
    steps.run_through(kEvacuate);
    step_without_records(steps, heap, kCleanup);
    CHECK(heap.statistics().usage.young == Bytes{});
  });
}

TEST_CASE("a flip copies its roots into memory that is resident already") {
  Settings settings{
      .max_size = 128_MiB, .nursery_size = 4_MiB, .wholesale_promotion = false, .schedule = 1};
  settings.tuning.min_tenuring_age = 2;
  Heap heap{settings};
  Log<PhaseEnded> log{heap};
  heap.run([](Mutator& m) {
    Root<Node> head{m};
    for (int round = 0; round < 6; ++round) {
      for (int i = 0; i < 50'000; ++i) head = m.make<Node>(head);
      m.collect(CycleKind::kYoung);
    }
  });
  std::size_t copying = 0;
  for (const PhaseEnded& pause : log.stop()) {
    if (pause.phase != kFlip || pause.after.used() == pause.before.used()) continue;
    ++copying;
    CHECK(pause.after.committed == pause.before.committed);
  }
  CHECK(copying >= 2);
}

TEST_CASE("no pause waits for the regulator, however slow a user's policy is") {
  struct Slow final : Policy {
    using Policy::Policy;
    Trigger trigger(const Outlook& /*heap*/) const override {
      if (scheduler == nullptr || Mutator::current() != nullptr) return {};
      for (int i = 0; i < 20; ++i) scheduler->step(100us);
      return {};
    }
    bool take(const Candidate&, const CollectionSet&, const CollectionSetInputs&) const override {
      return true;
    }
    core::Scheduler* scheduler = nullptr;
  };
  Slow* policy = nullptr;
  Heap heap{{.max_size = 8_MiB, .pretouch = true, .schedule = GENERATE(1, 2, 3)},
            [&](const Settings& resolved) {
              auto made = std::make_unique<Slow>(resolved);
              policy = made.get();
              return made;
            }};
  policy->scheduler = &heap.parts().scheduler;
  Log<PhaseEnded> log{heap};
  heap.run([](Mutator& m) { make_garbage(m, 16_MiB); });
  std::size_t pauses = 0;
  for (const PhaseEnded& pause : log.stop()) {
    if (!is_pause(pause.phase)) continue;
    ++pauses;
    CHECK(pause.duration < 100us);
  }
  CHECK(pauses > 40);
}

// Each read revives an object, so every pause that tries to end the phase finds a little more work.
TEST_CASE("marking and evacuation end after a few pauses, whatever a mutator reads meanwhile") {
  const bool marking = GENERATE(true, false);
  const CycleKind kind = marking ? CycleKind::kMajor : CycleKind::kYoung;
  const Phase tracing = marking ? kMark : kEvacuate;
  const Phase ending = marking ? kFinalMark : kFinalEvacuate;
  const std::int64_t length = GENERATE(2, 20'000);
  Heap heap{scheduled(1, 32_MiB)};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    std::vector<Weak<Node>> cache(2 * kMostEndingPauses);
    for (Weak<Node>& entry : cache) entry.set(m, list(m, length));
    steps.start(kind);
    steps.run_through(tracing);
    unsigned pauses = 0;
    for (std::optional<Phase> next = tracing; next == tracing; next = steps.step()) {
      REQUIRE(cache.at(pauses++).get(m));
      REQUIRE(steps.step() == ending);
    }
    CHECK(pauses <= (length == 2 ? 2 : kMostEndingPauses));
    CHECK(sum(cache.front().get(m)) == sum_to(length));
    CHECK_FALSE(cache.back().get(m));
    steps.finish();
  });
}

std::int64_t times_slept() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

TEST_CASE("a thread that waits for a cycle sleeps until it has ended") {
  struct Dawdling final : Policy {
    using Policy::Policy;
    Trigger trigger(const Outlook& /*heap*/) const override { return {}; }
    bool take(const Candidate&, const CollectionSet&, const CollectionSetInputs&) const override {
      std::this_thread::sleep_for(300ms);
      return true;
    }
  };
  Settings settings{.max_size = 8_MiB, .mode = Mode::kSingle, .assists = false};
  settings.tuning.immediate_percent = 100;
  Heap heap{settings, [](const Settings& it) { return std::make_unique<Dawdling>(it); }};
  heap.run([&](Mutator& m) {
    const Root head{m, list(m, 100)};
    const std::int64_t before = times_slept();
    m.collect();
    REQUIRE(heap.now() > 300ms);
    CHECK(times_slept() - before < 50);
  });
}

TEST_CASE("of many sleepers only those that are ready are woken, the oldest first") {
  constexpr int kThreads = 100;
  const std::unique_ptr scheduler = core::make_deterministic_scheduler(GENERATE(1, 2));
  core::Sleepers lock{*scheduler};
  int asleep = 0;
  int looks = 0;
  int divisor = 10;
  std::vector<int> woken;
  std::vector<std::unique_ptr<core::Scheduler::Task>> threads(kThreads);
  for (auto& thread : threads) {
    thread = scheduler->start("", [&] {
      const std::scoped_lock guard{lock};
      const int place = asleep++;
      lock.sleep([&] { return ++looks != 0 && place % divisor == 0; });
      woken.push_back(place);
      lock.wake_next();
    });
  }
  const auto wake = [&] {
    for (int i = 0; i < 100 * kThreads; ++i) scheduler->relax();
    const std::scoped_lock guard{lock};
    lock.look_again();
    lock.wake_next();
  };
  wake();
  while (woken.size() < 10) scheduler->relax();
  CHECK(woken == std::vector{0, 10, 20, 30, 40, 50, 60, 70, 80, 90});
  CHECK(looks == kThreads);
  divisor = 1;
  wake();
}

TEST_CASE("threads that are short of memory are woken no faster than it can feed them") {
  constexpr unsigned kThreads = 400;
  Heap heap{{.max_size = 2_MiB, .heuristics = Heuristics::kPassive, .schedule = 1}};
  Log<AllocationStalled> stalls{heap};
  Rendezvous start{heap, kThreads};
  on_threads(heap, kThreads, [&](Mutator& m, unsigned) {
    start.arrive_and_wait(m);
    make_garbage(m, 100_KiB);
  });
  const std::uint64_t cycles = heap.statistics().cycles.degenerated + heap.statistics().cycles.full;
  CHECK(cycles >= 20);
  CHECK(stalls.stop().size() <= 65 * cycles);
}

TEST_CASE("a schedule does work in proportion to its threads, though they share a lock") {
  const auto time_for = [](std::size_t count) {
    const std::unique_ptr scheduler = core::make_deterministic_scheduler(1);
    core::Lock lock{*scheduler};
    std::vector<std::unique_ptr<core::Scheduler::Task>> threads(count);
    for (auto& thread : threads) {
      thread = scheduler->start("", [&] {
        const std::scoped_lock guard{lock};
        for (int i = 0; i < 100; ++i) scheduler->step();
      });
    }
    threads.clear();
    return scheduler->now();
  };
  CHECK(time_for(300) < 11 * time_for(30));
}

}  // namespace
}  // namespace heapling::test
