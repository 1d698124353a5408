// Every way of moving a reference, against every phase that must notice it.
#include <atomic>
#include <functional>
#include <map>
#include <string>

#include "catch.h"
#include "concurrent.h"
#include "objects.h"

namespace heapling::test {
namespace {

using enum Phase;

Ref<Node> node_in(const Field<Node>& slot) { return slot; }
Ref<Node> node_in(const Field<Value>& slot) { return slot.get().reference().as<Node>(); }

// Each moves the first `count` elements of one array to another, and leaves no copy behind.
template <class Slot>
auto ways_to_move() {
  using Slots = const Root<Array<Slot>>&;
  using Way = std::function<void(Mutator&, Slots, Slots, std::size_t)>;
  const auto each = [](auto move) -> Way {
    return [=](Mutator&, Slots from, Slots to, std::size_t count) {
      for (std::size_t i = 0; i < count; ++i) move(from[i], to[i]);
    };
  };
  return std::map<std::string, Way>{
      {"assignment", each([](Slot& from, Slot& to) {
         to = from;
         from = Ref<Node>{};
       })},
      {"swap", each([](Slot& from, Slot& to) {
         const auto held = from.get();
         from = to;
         to = held;
       })},
      {"compare-and-set", each([](Slot& from, Slot& to) {
         REQUIRE(to.compare_and_set(to.get(), from.get()));
         REQUIRE(from.compare_and_set(to.get(), Ref<Node>{}));
       })},
      {"copy",
       [](Mutator& m, Slots from, Slots to, std::size_t count) {
         m.copy(from, 0, to, 0, count);
         m.copy(m.make_array<Slot>(count), 0, from, 0, count);
       }},
      {"fill", [](Mutator& m, Slots from, Slots to, std::size_t count) {
         for (std::size_t i = 0; i < count; ++i) m.fill(to, i, 1, from[i]);
         m.fill(from, 0, count, Ref<Node>{});
       }}};
}

TEMPLATE_TEST_CASE("no way of storing hides an object from any phase", "", Field<Node>,
                   Field<Value>) {
  constexpr std::size_t kCount = 1000;
  for (const auto& [name, move] : ways_to_move<TestType>()) {
    CAPTURE(name);
    Heap heap{verified()};
    heap.run([&](Mutator& m) {
      Stepper steps{m};
      const Root old{m, m.make_array<TestType>(kCount)};
      const auto refill = [&](const auto& array) {
        for (std::size_t i = 0; i < kCount; ++i) array[i] = m.make<Node>(nullptr, i + 1);
      };
      const auto check_after_young_cycles = [&](const auto& array) {
        steps.finish();
        for (int i = 0; i < 3; ++i) {
          steps.start(CycleKind::kYoung);
          steps.finish();
        }
        std::int64_t total = 0;
        for (std::size_t i = 0; i < kCount; ++i) total += node_in(array[i])->value;
        CHECK(total == sum_to(kCount));
      };

      // Out of the snapshot, before the marker has looked.
      refill(old);
      steps.start(CycleKind::kMajor);
      steps.run_through(kInitMark);
      Root fresh{m, m.make_array<TestType>(kCount)};
      move(m, old, fresh, kCount);
      check_after_young_cycles(fresh);

      // Young objects into an old array.
      fresh = m.make_array<TestType>(kCount);
      refill(fresh);
      move(m, fresh, old, kCount);
      check_after_young_cycles(old);

      // Out of slots that are still stale, and back.
      refill(old);
      steps.start(CycleKind::kYoung);
      steps.run_through(kFlip);
      fresh = m.make_array<TestType>(kCount);
      move(m, old, fresh, kCount);
      move(m, fresh, old, kCount);
      check_after_young_cycles(old);
    });
  }
}

TEST_CASE("the verifier names the invariant that a missing barrier breaks") {
  const auto [barrier, invariant] =
      GENERATE(table<Barrier, std::string>({{Barrier::kSatb, "snapshot"},
                                            {Barrier::kLoad, "to-space"},
                                            {Barrier::kRemembered, "remembered"}}));
  Settings settings = verified();
  settings.broken_barrier = barrier;
  Heap heap{settings};
  const auto lose_an_object = [](Mutator& m) {
    Stepper steps{m};
    const Root old{m, list(m, 2)};
    steps.start(CycleKind::kMajor);
    steps.run_through(kInitMark);
    const Root hiding_place{m, m.make<Node>(old->next, 0)};
    old->next = nullptr;
    steps.finish();
    old->next = list(m, 2);
    steps.start(CycleKind::kYoung);
    steps.run_through(kFlip);
    const Ref holder = m.make<Node>();
    holder->next = old->next;
    hiding_place->next = holder;
    steps.finish();
  };
  CHECK_THROWS_WITH(heap.run(lose_an_object), ContainsSubstring('"' + invariant + '"'));
  CHECK_THROWS_AS(heap.run([](Mutator& m) { m.poll(); }), BrokenHeap);
  CHECK_NOTHROW(Heap{verified()}.run(lose_an_object));
}

TEST_CASE("racing to copy an object, or to keep it, leaves one version") {
  struct Counter {
    std::uint64_t count;
  };
  unsigned kept = 0;
  for (std::uint64_t schedule = 1; schedule <= 200; ++schedule) {
    Settings settings = scheduled(schedule, 1_MiB);
    settings.faults.fail_copy_at = 2 + (schedule % 2);  // the first copy is the array's
    Heap heap{settings};
    heap.run([&](Mutator& m) {
      Stepper steps{m};
      const Root array{m, m.make_array<Field<Counter>>(1)};
      array[0] = m.make<Counter>();
      const Global shared{m, array};
      steps.start(CycleKind::kYoung);
      steps.run_through(kFlip);
      Rendezvous together{heap, 2};
      std::array<std::uint32_t, 2> places{};
      on_threads(heap, 2, [&](Mutator& racer, unsigned index) {
        together.arrive_and_wait(racer);
        const Ref counter = shared.get(racer)[0];
        places.at(index) = place_of(counter);
        for (int i = 0; i < 1000; ++i) ++std::atomic_ref{counter->count};
      });
      steps.finish();
      REQUIRE(places[0] == places[1]);
      REQUIRE(array[0]->count == 2000);
    });
    kept += heap.statistics().cycles.failed_evacuations;
  }
  CHECK(kept > 50);
}

TEST_CASE("a weak handle revives nothing once tracing has ended") {
  const auto [kind, verdict] = GENERATE(table<CycleKind, Phase>(
      {{CycleKind::kMajor, kFinalMark}, {CycleKind::kYoung, kFinalEvacuate}}));
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Root head{m, list(m, 1000)};
    std::vector<Weak<Node>> live;
    std::vector<Weak<Node>> dead;
    for (Ref<Node> node = head; node; node = node->next) live.emplace_back(m, node);
    for (int i = 0; i < 1000; ++i) dead.emplace_back(m, list(m, 1));
    const auto check = [&] {
      std::int64_t total = 0;
      for (const Weak<Node>& weak : live) total += weak.get(m)->value;
      for (const Weak<Node>& weak : dead) total += sum(weak.get(m));
      CHECK(total == sum_to(1000));
    };
    steps.start(kind);
    steps.run_through(verdict);
    check();
    steps.finish();
    check();
  });
}

TEST_CASE("during tracing, reading a weak handle keeps its target and releasing one does not") {
  const CycleKind kind = GENERATE(CycleKind::kYoung, CycleKind::kMajor);
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Weak read{m, list(m, 10)};
    Weak released{m, list(m, 10)};
    const Weak witness = released;
    steps.start(kind);
    steps.step();
    const Root revived{m, read.get(m)};
    released = {};
    steps.finish();
    CHECK(sum(revived) == sum_to(10));
    CHECK(read.get(m) == revived);
    CHECK(!witness.get(m));
  });
}

TEST_CASE("a weak read keeps its target marked in every phase of a young cycle inside marking") {
  const Phase phase = GENERATE(kFlip, kEvacuate, kFinalEvacuate, kForwardWeak, kCleanup);
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Weak weak{m, list(m, 10)};
    steps.start(CycleKind::kMajor);
    steps.run_through(kInitMark);
    steps.start(CycleKind::kYoung);
    steps.run_through(phase);
    const Root revived{m, weak.get(m)};
    steps.finish();
    CHECK(sum(revived) == sum_to(10));
  });
}

TEST_CASE("a global handle that goes during marking leaves its target marked") {
  const bool overwrite = GENERATE(false, true);
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    Global global{m, list(m, 10)};
    steps.start(CycleKind::kMajor);
    steps.run_through(kInitMark);
    const Root local{m, global.get(m)};
    overwrite ? global.set(m, nullptr) : static_cast<void>(global = {});
    steps.finish();
    CHECK(sum(local) == sum_to(10));
  });
}

TEST_CASE("what a thread has logged, copied or remembered outlives it") {
  const CycleKind kind = GENERATE(CycleKind::kYoung, CycleKind::kMajor);
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Root old{m, m.make<Node>()};
    steps.start(CycleKind::kMajor);
    steps.finish();
    old->next = list(m, 10);
    const Global shared{m, old};
    steps.start(kind);
    steps.step();
    on_threads(heap, 1, [&](Mutator& visitor, unsigned) {
      const Root holder{visitor, shared.get(visitor)};
      holder->next = visitor.make<Node>(holder->next, 0);
    });
    steps.finish();
    steps.start(CycleKind::kYoung);
    steps.finish();
    CHECK(sum(old) == sum_to(10));
  });
}

TEST_CASE("tracing ends only in a pause that finds every buffer empty") {
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Weak weak{m, list(m, 10)};
    steps.start(CycleKind::kMajor);
    steps.run_through(kMark);
    const Root late{m, weak.get(m)};
    CHECK(steps.step() == kFinalMark);
    CHECK(steps.step() == kMark);
    CHECK(steps.step() == kFinalMark);
    CHECK(steps.step() == kSelect);
    steps.finish();
    CHECK(sum(late) == sum_to(10));
  });
}

TEST_CASE("evacuation goes on if a mutator has copied an object and not its children") {
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Weak weak{m, list(m, 1000)};
    steps.start(CycleKind::kYoung);
    steps.run_through(kEvacuate);
    const Root late{m, weak.get(m)};
    CHECK(steps.step() == kFinalEvacuate);
    CHECK(steps.step() == kEvacuate);
    CHECK(steps.step() == kFinalEvacuate);
    CHECK(steps.step() == kForwardWeak);
    steps.finish();
    CHECK(sum(late) == sum_to(1000));
  });
}

TEST_CASE("a survivor that a mutator healed or stored is remembered again") {
  Settings settings = verified();
  settings.tuning.adaptive_tenuring = false;
  const bool store = GENERATE(false, true);
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Root old{m, m.make<Node>()};
    steps.start(CycleKind::kMajor);
    steps.finish();
    old->next = list(m, 3);
    for (int i = 0; i < 3; ++i) {
      steps.start(CycleKind::kYoung);
      steps.run_through(kFlip);
      const Ref survivor = old->next;
      if (store) old->next = survivor;
      steps.finish();
      CHECK(!is_old(old->next));
    }
    CHECK(sum(old) == 6);
  });
}

TEST_CASE("stores that allocate nothing do not grow the remembered set without bound") {
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    const Root old{m, m.make<Node>()};
    m.collect();
    const Ref young = list(m, 3);
    for (int i = 0; i < 1'000'000; ++i) {
      old->next = nullptr;
      old->next = young;
    }
    const core::RememberedSet& set = concurrent(heap).remembered;
    CHECK(set.packets().size() * core::kPacketSize * sizeof(core::Work) <= (2_MiB).count);
    m.collect(CycleKind::kYoung);
    CHECK(heap.statistics().cycles.promotions == 1);
    CHECK(sum(old) == 6);
  });
}

TEST_CASE("an immediate that looks like a reference in its lower half is left alone") {
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Root values{m, m.make_array<Field<Value>>(1)};
    steps.start(CycleKind::kMajor);
    steps.finish();
    values[0] = list(m, 1);
    const std::uint64_t lookalike = place_of(values[0].get().reference());
    values[0] = Value::immediate(lookalike);
    steps.start(CycleKind::kYoung);
    steps.finish();
    CHECK(values[0].get().bits() == lookalike);
  });
}

struct Faulty {
  explicit Faulty(Ref<Node> node) : first(node) { throw std::runtime_error{"no"}; }
  Field<Node> first, never_written;
  static constexpr auto fields = heapling::fields(&Faulty::first, &Faulty::never_written);
};

TEST_CASE("an object whose constructor throws is a filler to the walk") {
  Heap heap{verified(4_MiB, Mode::kSingle)};
  heap.run([&](Mutator& m) {
    const Root head{m, list(m, 10)};
    const std::uint32_t place = place_of(m.make<Node>()) + 3;
    CHECK_THROWS_AS(m.make<Faulty>(head), std::runtime_error);
    CHECK(core::Object{place}.header().type() == core::Header::kFiller);
    m.collect();
    CHECK(sum(head) == sum_to(10));
  });
}

}  // namespace
}  // namespace heapling::test
