// The six textbook collectors: what they all must do, and what sets each apart.
#include <array>
#include <atomic>

#include "catch.h"
#include "heapling/gc/stop_the_world.h"
#include "objects.h"

namespace heapling::test {
namespace {

Settings with(const std::string& collector, Bytes size = 2_MiB) {
  Settings settings = verified(size);
  settings.collector = collector;
  return settings;
}

auto collecting() {
  return Catch::Generators::values<std::string>(
      {"semispace", "mark-sweep", "mark-compact", "ref-count", "serial"});
}

Ref<Node> ring(Mutator& m, std::int64_t length) {
  const Root last{m, m.make<Node>(nullptr, 0)};
  Ref<Node> first = last;
  for (std::int64_t i = 1; i < length; ++i) first = m.make<Node>(first, i);
  last->next = first;
  return first;
}

TEST_CASE("an unknown collector is refused, with the names that there are") {
  CHECK_THROWS_WITH(Heap{with("mark-swep")}, ContainsSubstring("mark-sweep, mark-compact"));
}

TEST_CASE("none never collects, and runs out when it has allocated the heap's size") {
  Heap heap{with("none")};
  heap.run([](Mutator& m) {
    const Weak dead{m, list(m, 1)};
    m.collect(CycleKind::kFull);
    CHECK(dead.get(m));
    CHECK_NOTHROW(make_garbage(m, 1900_KiB));
    CHECK_THROWS_AS(make_garbage(m, 200_KiB), OutOfMemory);
  });
  CHECK(heap.statistics().pauses == 0);
}

TEST_CASE("a textbook collector keeps every kind of root, and frees the rest") {
  const std::string collector = GENERATE(collecting());
  CAPTURE(collector);
  Heap heap{with(collector)};
  heap.run([&](Mutator& m) {
    make_garbage(m, 64_KiB);
    const Root local{m, list(m, 10)};
    const Global global{m, list(m, 20)};
    const Weak live{m, local};
    const Weak dead{m, ring(m, 5)};
    ValueStack stack{m, 2};
    stack.begin()[0] = list(m, 30);
    stack.begin()[1] = Value::immediate(place_of(local));
    stack.set_top(stack.begin() + 2);
    const std::uint64_t lookalike = stack.begin()[1].get().bits();
    std::int64_t parked = 0;
    Fiber fiber = m.spawn([&](Mutator& same) {
      const Root own{same, list(same, 40)};
      same.yield();
      parked = sum(own);
    });
    m.yield();
    make_garbage(m, 8_MiB);
    m.collect();
    CHECK(heap.statistics().usage.used() == Bytes{100 * 24});
    CHECK(heap.statistics().live == Bytes{100 * 24});
    fiber.join();

    CHECK(sum(local) == sum_to(10));
    CHECK(sum(global.get(m)) == sum_to(20));
    CHECK(sum(stack.begin()[0].get().reference().as<Node>()) == sum_to(30));
    CHECK(parked == sum_to(40));
    CHECK(stack.begin()[1].get().bits() == lookalike);
    CHECK(live.get(m) == local);
    CHECK(!dead.get(m));
  });
}

TEST_CASE("a textbook collector refuses only what does not fit, and stays usable") {
  const std::string collector = GENERATE(collecting());
  CAPTURE(collector);
  Heap heap{with(collector)};
  const double usable = (collector == "semispace" ? 1 : 2) * as_double(1_MiB);
  heap.run([&](Mutator& m) {
    Root<Node> head{m};
    const auto fill = [&] {
      for (;;) head = m.make<Node>(head, 1);
    };
    CHECK_THROWS_AS(fill(), OutOfMemory);
    CHECK(24.0 * static_cast<double>(sum(head)) == Approx(usable).epsilon(0.001));
    head = nullptr;
    CHECK_NOTHROW(m.make_array<Field<Node>>(static_cast<std::size_t>(usable / 4) - 2));
  });
}

TEST_CASE("threads that share slots lose nothing, under any textbook collector") {
  const std::string collector = GENERATE(collecting());
  for (std::uint64_t schedule = 0; schedule <= 3; ++schedule) {
    CAPTURE(collector, schedule);
    Settings settings = with(collector, 512_KiB);
    if (schedule != 0) settings.schedule = schedule;
    Heap heap{settings};
    const auto shared =
        heap.run([](Mutator& m) { return Global{m, m.make_array<Field<Node>>(8)}; });
    std::atomic<int> wrong = 0;
    on_threads(heap, 4, [&](Mutator& m, unsigned index) {
      const Root slots{m, shared.get(m)};
      for (std::size_t i = 0; i < 2000; ++i) {
        slots[(i + index) % 8] = i % 3 == 0 ? list(m, 20) : slots[i * i % 8].get();
        const std::int64_t total = sum(slots[i % 8]);
        wrong += total == 0 || total == sum_to(20) ? 0 : 1;
      }
    });
    CHECK(wrong == 0);
    CHECK(heap.statistics().pauses > 1);
  }
}

TEST_CASE("one step of a Stepper is a whole collection") {
  const std::string collector = GENERATE(collecting());
  Heap heap{with(collector)};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    CHECK(!steps.step());
    steps.start(CycleKind::kMajor);
    CHECK(steps.step() == Phase::kFull);
    steps.start(CycleKind::kYoung);
    CHECK(steps.step() == (collector == "serial" ? Phase::kPartial : Phase::kFull));
    CHECK(!steps.step());
  });
}

TEST_CASE("the tails of short-lived threads' TLABs are used again") {
  Heap heap{with("none")};
  for (int i = 0; i < 1000; ++i) heap.run([](Mutator& m) { list(m, 2); });
  CHECK(heap.statistics().usage.used() < 128_KiB);
}

TEST_CASE("the locator and why_alive describe a textbook collector's heap") {
  Heap heap{with(GENERATE(collecting()))};
  heap.run([&](Mutator& m) {
    make_garbage(m, 4_KiB);
    const Root head{m, list(m, 3)};
    m.collect();
    const Location found = heap.locate(&head->next->next);
    CHECK(found.object.value().address == head->next.address());
    CHECK(found.object.value().field == ".next");
    CHECK(heap.why_alive(head->next).steps.size() == 2);
    CHECK(heap.graph().nodes.size() == 4);
  });
}

TEST_CASE("mark-sweep fragments, where mark-compact does not") {
  const auto has_room_for_a_large_array = [](const std::string& collector) {
    return Heap{with(collector)}.run([](Mutator& m) {
      Root<Node> pins{m};
      for (int i = 0; i < 190; ++i) {
        pins = m.make<Node>(pins, 0);
        m.make_array<std::byte>(10'000);
      }
      try {
        return bool{m.make_array<std::byte>(500'000)};
      } catch (const OutOfMemory&) {
        return false;
      }
    });
  };
  CHECK(!has_room_for_a_large_array("mark-sweep"));
  CHECK(has_room_for_a_large_array("mark-compact"));
}

TEST_CASE("mark-sweep allocates in gaps that are smaller than any TLAB") {
  Heap heap{with("mark-sweep", 512_KiB)};
  heap.run([](Mutator& m) {
    Root<Node> kept{m};
    for (int i = 0; i < 21'000; ++i) {
      kept = m.make<Node>(kept, 1);
      m.make<Node>();
    }
    CHECK(sum(kept) == 21'000);
  });
}

TEST_CASE("ref-count frees a dead list by counting, and a dead cycle only by tracing") {
  Heap heap{with("ref-count")};
  heap.run([&](Mutator& m) {
    const Root holder{m, m.make_array<Field<Node>>(2)};
    holder[0] = list(m, 100);
    holder[1] = ring(m, 100);
    const Weak tail{m, holder[0]->next};
    const Weak cycle{m, holder[1]};
    make_garbage(m, 3_MiB);
    CHECK(tail.get(m));
    m.fill(holder, 0, 2, Ref<Node>{});
    make_garbage(m, 3_MiB);
    CHECK(!tail.get(m));
    CHECK(cycle.get(m));
    CHECK(heap.statistics().cycles.full == 0);

    for (int i = 0; i < 2000; ++i) ring(m, 100);
    CHECK(heap.statistics().cycles.full > 0);
    CHECK(!cycle.get(m));
  });
}

TEST_CASE("a count that has stuck at its limit keeps its object alive") {
  Heap heap{with("ref-count")};
  heap.run([&](Mutator& m) {
    const Root holders{m, m.make_array<Field<Node>>(600)};
    m.fill(holders, 0, 600, list(m, 3));
    make_garbage(m, 3_MiB);
    m.fill(holders, 0, 599, Ref<Node>{});
    make_garbage(m, 3_MiB);
    CHECK(sum(holders[599]) == 6);
  });
}

TEST_CASE("serial keeps its nursery after it has refused a large object") {
  Heap{with("serial")}.run([](Mutator& m) {
    const Root kept{m, m.make_array<std::byte>(500'000)};
    CHECK_THROWS_AS(m.make_array<std::byte>(1'900'000), OutOfMemory);
    CHECK(!is_old(m.make<Node>()));
  });
}

TEST_CASE("a space that logs all stores logs those of objects from another space") {
  static int logged = 0;
  struct TwoSpaces final : StopTheWorld {
    using StopTheWorld::StopTheWorld;
    Range allocate(Bytes least, Bytes wanted) override {
      return (least > 64_KiB ? large : small).take(least, wanted);
    }
    void collect() override {
      for_each_logged_slot([](Slot, Object) { ++logged; });
    }
    Space small = add_space("small objects", heap_size() / 2);
    Space large = add_space("large objects", heap_size() / 2, SpaceKind::kLogged);
  };
  Heap{verified(), {}, collector<TwoSpaces>("two", "").make}.run([](Mutator& m) {
    const Root array{m, m.make_array<Field<Node>>(20'000)};
    for (int i = 0; i < 6; ++i) array[i % 2] = list(m, 2);
    array[0]->next = nullptr;
    m.collect();
  });
  CHECK(logged == 2);
}

TEST_CASE("in virtual time, counting references is not free") {
  const auto cost_of = [](const std::string& collector) {
    Settings settings = with(collector);
    settings.schedule = 1;
    Heap heap{settings};
    heap.run([](Mutator& m) {
      const Root kept{m, list(m, 100)};
      for (int i = 0; i < 2000; ++i) list(m, 100);
    });
    return heap.statistics().collecting;
  };
  CHECK(cost_of("ref-count") > 10 * cost_of("mark-sweep"));
}

struct Large {
  Field<Node> first;
  std::array<std::byte, 600'000> padding;
  static constexpr auto fields = heapling::fields(&Large::first);
  explicit Large(Ref<Node> node) : first(node) {}
};

TEST_CASE("serial finds young objects that only old ones hold, and copies no old object") {
  Heap heap{with("serial")};
  Log<CycleEnded> log{heap};
  heap.run([&](Mutator& m) {
    const Root old{m, list(m, 1000)};
    m.collect(CycleKind::kYoung);
    CHECK(is_old(old));
    old->next->next = list(m, 10);
    const Root born_old{m, m.make<Large>(list(m, 5))};
    CHECK(is_old(born_old));
    m.collect(CycleKind::kYoung);
    CHECK(sum(old->next->next) == sum_to(10));
    CHECK(sum(born_old->first) == sum_to(5));
    old->next->next->next = list(m, 7);
    m.collect(CycleKind::kFull);
  });
  const CycleEnded young = log.stop().at(1);
  CHECK(young.kind == CycleKind::kYoung);
  CHECK(young.copied == Bytes{15 * 24});
  CHECK(young.promoted == young.copied);
  CHECK(log.stop().at(2).promoted == Bytes{7 * 24});
}

}  // namespace
}  // namespace heapling::test
