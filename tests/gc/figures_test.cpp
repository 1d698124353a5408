// What the collector says of its cycles, against measures that do not come from the same counter.
#include <atomic>
#include <future>
#include <map>
#include <thread>

#include "catch.h"
#include "heapling/runtime/heap_parts.h"
#include "objects.h"

namespace heapling::test {
namespace {

using namespace std::chrono_literals;

// Keeps about `size` alive, and replaces it so many times over in a scattered order.
void replace_lists(Mutator& m, Bytes size, std::size_t times) {
  const std::size_t lists = size.count / 480;
  const Root kept{m, m.make_array<Field<Node>>(lists)};
  for (std::size_t i = 0; i < lists * times; ++i) {
    kept[(i < lists ? i : i * 2654435761U >> 7U) % lists] = list(m, 20);
  }
}

TEST_CASE("the collector's time is that of its cycles together") {
  Heap heap{{.max_size = 16_MiB, .gc_threads = 4, .schedule = 1}};
  Log<CycleEnded> log{heap};
  heap.run([](Mutator& m) {
    replace_lists(m, 1_MiB, 8);
    m.collect(CycleKind::kFull);
  });
  Seconds cycles{};
  for (const CycleEnded& cycle : log.stop()) cycles += cycle.work;
  CHECK(heap.statistics().collecting / cycles == Approx(1).margin(0.02));
  CHECK(cycles < heap.now());
}

TEST_CASE("a cycle contains its pauses, and its sizes add up to what was allocated") {
  Settings settings{.max_size = 8_MiB, .region_size = 32_KiB, .schedule = GENERATE(1, 2)};
  settings.mode = GENERATE(Mode::kGenerational, Mode::kSingle);
  settings.wholesale_promotion = settings.schedule == 1U;
  settings.faults = GENERATE(Faults{}, Faults{.degenerate_at = Phase::kMark},
                             Faults{.full_at = Phase::kEvacuate});
  Heap heap{settings};
  Log<PhaseEnded> phases{heap};
  Log<CycleEnded> log{heap};
  on_threads(heap, 2, [](Mutator& m, unsigned) { replace_lists(m, 1_MiB, 10); });
  heap.run([](Mutator& m) { m.collect(CycleKind::kFull); });

  std::map<std::uint64_t, CycleEnded> cycles;
  double freed = 0;
  for (const CycleEnded& cycle : log.stop()) {
    cycles[cycle.cycle] = cycle;
    freed += as_double(cycle.before.used()) - as_double(cycle.after.used());
    REQUIRE(cycle.before.used() <= settings.max_size);
  }
  std::uint64_t degenerated = 0;
  for (const PhaseEnded& pause : phases.stop()) {
    if (!is_pause(pause.phase) || !cycles.contains(pause.cycle)) continue;
    const CycleEnded& cycle = cycles[pause.cycle];
    REQUIRE(pause.start >= cycle.start);
    REQUIRE(pause.start + pause.duration <= cycle.start + cycle.duration + 1ns);
    degenerated += pause.phase == Phase::kDegenerated ? 1 : 0;
  }
  const Statistics figures = heap.statistics();
  CHECK(degenerated == figures.cycles.degenerated);
  // Sizes are in whole regions. A cycle leaves part of four unused: the mutators' at Init Mark and
  // at the flip, the last of its copies, and its copy buffers.
  const double allocated = as_double(figures.total.allocated);
  CAPTURE(settings.mode, settings.faults.degenerate_at.has_value(),
          settings.faults.full_at.has_value());
  CHECK(freed >= allocated);
  const double in_tlabs = as_double(figures.total.tlab.refill_waste + figures.total.tlab.gc_waste);
  CHECK(freed <= allocated + in_tlabs + (4.0 * 32768 * static_cast<double>(cycles.size())));
}

TEST_CASE("the size after a cycle is what survived, and a recording gives the same sizes") {
  Heap heap{{.max_size = 8_MiB, .region_size = 32_KiB}};
  Log<PhaseEnded> phases{heap};
  Recording recording{heap, RecordingOptions::standard()};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Root head{m, list(m, 10'000)};  // 235 KiB
    make_garbage(m, 1_MiB);
    steps.start(CycleKind::kYoung);
    steps.run_through(Phase::kFlip);
    make_garbage(m, 2_MiB);
    steps.finish();
    recording.stop();
    phases.stop();
  });
  std::vector<Bytes> sizes;
  for (const RecordedEvent& event : recording.events()) {
    if (const auto* summary = std::get_if<HeapSummaryEvent>(&event)) {
      sizes.push_back(summary->usage.used());
    }
  }
  REQUIRE(sizes.size() == 2);
  CHECK(as_double(sizes[0]) / 1024 == Approx(1259).margin(64));
  CHECK(as_double(sizes[1]) / 1024 == Approx(235).margin(64));
  CHECK(phases.stop().back().cycle_sizes == std::pair{sizes[0], sizes[1]});
}

TEST_CASE("a failure made on purpose is not called an allocation failure") {
  Settings settings = scheduled(1);
  (GENERATE(false, true) ? settings.faults.full_at : settings.faults.degenerate_at) =
      Phase::kCleanup;
  Heap heap{settings};
  Log<CycleStarted> log{heap};
  heap.run([](Mutator& m) {
    m.collect(CycleKind::kYoung);
    m.sleep(1ms);
  });
  CHECK(name_of(log.stop().at(1).cause) == "injected");
}

TEST_CASE("TLABs keep their size when cycles start only in a full heap") {
  const auto refills_under = [](Heuristics heuristics) {
    Heap heap{{.max_size = 8_MiB, .mode = Mode::kSingle, .heuristics = heuristics, .schedule = 1}};
    heap.run([](Mutator& m) { make_garbage(m, 64_MiB); });
    return heap.statistics().total.tlab.refills;
  };
  const Heuristics late = GENERATE(Heuristics::kPassive, Heuristics::kStatic);
  CHECK(refills_under(late) < refills_under(Heuristics::kAdaptive) * 5 / 4);
}

TEST_CASE("the passive heuristic gets back most of the garbage when it stops the world") {
  Heap heap{{.max_size = 8_MiB, .heuristics = Heuristics::kPassive, .schedule = 1}};
  heap.run([](Mutator& m) { replace_lists(m, 4_MiB, 5); });
  // 16 MiB of garbage, in the 3.5 MiB that are free each time.
  CHECK(heap.statistics().pauses <= 7);
}

TEST_CASE("mutators wait for a listener that is stuck, so its events do not pile up") {
  struct Stuck final : Listener {
    void on(const Event& event) override {
      released.wait();
      heard += std::holds_alternative<CycleEnded>(event) ? 1 : 0;
    }
    std::shared_future<void> released;
    std::uint64_t heard = 0;
  };
  constexpr std::uint64_t kCycles = 4000;
  std::promise<void> release;
  Stuck listener;
  listener.released = release.get_future().share();
  Heap heap{{.max_size = 1_MiB}};
  heap.add_listener(listener);
  std::atomic<std::uint64_t> done = 0;
  Thread mutator = heap.spawn("", [&](Mutator& m) {
    for (; done < kCycles; ++done) m.collect(CycleKind::kYoung);
  });
  // Until it has stopped or finished. Looking too soon can only hide a fault.
  for (std::uint64_t seen = kCycles + 1; std::exchange(seen, done) != done;) {
    std::this_thread::sleep_for(100ms);
  }
  CHECK(done < kCycles);
  release.set_value();
  mutator.join();
  heap.remove_listener(listener);
  CHECK(listener.heard == kCycles);
}

TEST_CASE("a listener that looks at the heap is not stopped by the mutators that wait for it") {
  struct Looking final : Listener {
    explicit Looking(Heap& watched) : heap(watched) {}
    void on(const Event& /*event*/) override {
      if (std::exchange(looked, true)) return;
      while (!heap.parts().events.is_full()) std::this_thread::yield();
      heap.graph();
    }
    Heap& heap;
    bool looked = false;
  };
  Heap heap{{.max_size = 512_KiB, .collector = "semispace"}};
  Looking listener{heap};
  heap.add_listener(listener);
  heap.run([](Mutator& m) {
    for (int i = 0; i < 3000; ++i) m.make_uninitialized_array<std::byte>(200'000);
  });
  heap.remove_listener(listener);
  CHECK(heap.statistics().cycles.full == 2999);
}

}  // namespace
}  // namespace heapling::test
