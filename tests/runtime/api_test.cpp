// The public API, as an embedder meets it.
#include <array>
#include <cmath>
#include <thread>

#include "catch.h"
#include "heapling/gc/concurrent/regions.h"
#include "heapling/support/platform/sanitizers.h"
#include "objects.h"

namespace heapling::test {
namespace {

struct Mixed {
  double weight;
  Field<Value> value;
  Field<Any> anything;
  std::array<Field<Node>, 3> nodes{};
  static constexpr auto fields = heapling::fields(&Mixed::value, &Mixed::anything, &Mixed::nodes);
};

TEST_CASE("an object keeps its data and every kind of field through every kind of cycle") {
  Heap heap{verified()};
  heap.run([](Mutator& m) {
    const Root inner{m, list(m, 4)};
    const Root mixed{m, m.make<Mixed>(2.5, inner, inner->next)};
    mixed->nodes[2] = list(m, 5);
    for (const CycleKind kind : {CycleKind::kYoung, CycleKind::kMajor, CycleKind::kFull}) {
      m.collect(kind);
      CHECK(mixed->weight == 2.5);
      CHECK(mixed->value.get().reference() == inner);
      CHECK(mixed->anything.is<Node>());
      CHECK(!mixed->anything.is<Mixed>());
      CHECK(sum(mixed->anything.as<Node>()) == sum_to(3));
      CHECK(!mixed->nodes[0]);
      CHECK(sum(mixed->nodes[2]) == sum_to(5));
    }
  });
}

TEST_CASE("the slots below a ValueStack's top are roots, running or parked, and no others") {
  Heap heap{verified()};
  heap.run([](Mutator& m) {
    ValueStack stack{m, 3};
    stack.begin()[0] = list(m, 4);
    stack.begin()[1] = Value::number(2.5);
    stack.set_top(stack.begin() + 2);
    const Ref above = m.make<Node>();
    stack.begin()[2] = above;
    const Weak watched{m, above};
    for (const CycleKind kind : {CycleKind::kYoung, CycleKind::kMajor, CycleKind::kFull}) {
      stack.grow(2 * (stack.limit() - stack.begin()));
      m.collect(kind);
      m.spawn([&](Mutator& other) { other.collect(kind); }).join();
      CHECK(sum(stack.begin()[0].get().reference().as<Node>()) == sum_to(4));
      CHECK(stack.begin()[1].get().as_number() == 2.5);
      CHECK(!watched.get(m));
    }
    CHECK(m.heap().locate(stack.begin() + 1).is(Place::kLocalHandle));
    CHECK(!m.heap().locate(stack.begin() + 2).is(Place::kLocalHandle));
  });
}

TEST_CASE("an array type can name its first elements") {
  Heap heap{verified()};
  heap.run([](Mutator& m) {
    const Type<ValueArray> type{"Record", {"first", "second"}};
    const Root record{m, m.make_array_as(type, 3)};
    CHECK(record.type_id() == type.id());
    CHECK(Type<ValueArray>{"Record", {"other"}}.id() != type.id());
    record[1] = m.make<Node>();
    record[2] = m.make<Node>();
    CHECK(m.heap().why_alive(record[1].get().reference()).steps.back().via == ".second");
    CHECK(m.heap().why_alive(record[2].get().reference()).steps.back().via == "[2]");
    CHECK_THAT(m.heap().locate(&record[0]).text(), ContainsSubstring("Record.first"));
  });
}

TEST_CASE("make keeps its arguments alive and up to date") {
  Heap heap{verified(1_MiB)};
  heap.run([&](Mutator& m) {
    for (std::int64_t i = 0; i < 100'000; ++i) {
      const Ref node = m.make<Node>(nullptr, i);
      const Ref mixed = m.make<Mixed>(0.0, Value{node}, node);
      if (mixed->anything.as<Node>()->value != i) FAIL("a stale argument at " << i);
      if (mixed->value.get().reference() != mixed->anything) FAIL("a stale value at " << i);
    }
    CHECK(heap.statistics().cycles.young > 10);
  });
}

TEST_CASE("types and fields have readable names") {
  Heap heap{verified()};
  heap.run([](Mutator& m) {
    CHECK(m.make_array<Field<Value>>(0).type_name() == "Value[]");
    CHECK(m.make_array<std::byte>(0).type_name() == "byte[]");
    CHECK(m.make_array<Field<RefArray<Node>>>(0).type_name() == "test::Node[][]");
    const Ref point = m.make_as(Type<Node>{"Point"});
    CHECK(point.type_name() == "Point");
    CHECK(point.is<Node>());
  });
  CHECK(core::type_of(core::header_of<Mixed>().type()).field_names ==
        std::vector<std::string>{"value", "anything", "nodes[0]", "nodes[1]", "nodes[2]"});
}

TEST_CASE("arrays start cleared, even in memory that was used before") {
  const std::size_t length = GENERATE(0, 1, 7, 5000, 100'000);
  Heap heap{verified(16_MiB)};
  heap.run([&](Mutator& m) {
    for (int round = 0; round < 3; ++round) {
      const Root numbers{m, m.make_array<std::uint16_t>(length)};
      const Root values{m, m.make_array<Field<Value>>(length)};
      REQUIRE(numbers->size() == length);
      CHECK(std::ranges::count(*numbers, 0) == static_cast<std::ptrdiff_t>(length));
      CHECK(std::ranges::all_of(*values, [](Value value) { return value.bits() == 0; }));
      CHECK_THROWS_AS(numbers->at(length), std::out_of_range);
      m.fill(numbers, 0, length, 0xFFFF);
      m.collect();
    }
  });
}

TEST_CASE("a copy may overlap, in either direction and across chunks") {
  constexpr std::size_t kLength = 20'000;
  const auto [from, to] = GENERATE(std::pair<std::size_t, std::size_t>{0, 3}, std::pair{3UL, 0UL});
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    const Root values{m, m.make_array<Field<Value>>(kLength)};
    const Root plain{m, m.make_uninitialized_array<std::uint64_t>(kLength)};
    for (std::size_t i = 0; i < kLength; ++i) values[i] = Value::immediate(plain[i] = i);
    m.copy(values, from, values, to, kLength - 3);
    m.copy(plain, from, plain, to, kLength - 3);
    for (std::size_t i = 0; i < kLength - 3; ++i) {
      if (values[to + i].get().bits() != from + i || plain[to + i] != from + i) FAIL(i);
    }
    CHECK_THROWS_AS(m.copy(plain, 1, plain, 0, kLength), std::out_of_range);
    CHECK_THROWS_AS(m.copy(plain, 0, plain, 1, kLength), std::out_of_range);
    CHECK_THROWS_AS(m.fill(plain, SIZE_MAX, 2, 0), std::out_of_range);
  });
}

TEST_CASE("a value is any double, a wide integer, or a reference") {
  CHECK(Value::number(-0.5).as_number() == -0.5);
  CHECK(!Value::number(-std::nan("")).is_reference());
  CHECK(Value::integer(-(std::int64_t{1} << 49)).as_integer() == -(std::int64_t{1} << 49));
  CHECK(Value{Ref<Node>{}}.is_reference());
  CHECK_THROWS_AS(Value::immediate(0xFFFC'0000'0000'0001), UsageError);
}

TEST_CASE("roots may die in any order") {
  Heap heap{verified()};
  heap.run([](Mutator& m) {
    auto first = std::make_unique<Root<Node>>(m, list(m, 1));
    auto second = std::make_unique<Root<Node>>(m, list(m, 2));
    const Root third{m, list(m, 3)};
    second.reset();
    m.collect(CycleKind::kFull);
    CHECK(m.heap().statistics().live == Bytes{24} * 4);
    CHECK(sum(*first) + sum(third) == 7);
  });
}

TEST_CASE("handles outlive threads, and any thread may copy or drop them") {
  Heap heap{verified()};
  Global<Node> global = heap.run([](Mutator& m) { return Global{m, list(m, 10)}; });
  const Weak<Node> weak = heap.run([&](Mutator& m) { return Weak{m, global.get(m)}; });
  const auto sum_after_collection = [&] {
    return heap.run([&](Mutator& m) {
      m.collect();
      return sum(weak.get(m));
    });
  };
  Global<Node> copy = global;
  global = {};
  CHECK(sum_after_collection() == sum_to(10));
  std::jthread{[&] { copy = {}; }}.join();
  CHECK(sum_after_collection() == 0);
}

TEST_CASE("heaps share a process, and a thread in one does not hold up another") {
  Heap outer{verified()};
  Heap inner{verified(2_MiB, Mode::kSingle)};
  outer.run([&](Mutator& m) {
    const Root head{m, list(m, 100)};
    const Global global{m, head};
    inner.run([&](Mutator& nested) {
      const Root other{nested, list(nested, 50)};
      Thread collector = outer.spawn("", [](Mutator& t) { make_garbage(t, 20_MiB); });
      make_garbage(nested, 20_MiB);
      collector.join();
      CHECK(sum(other) == sum_to(50));
      CHECK_THROWS_AS(global.get(nested), UsageError);
    });
    CHECK(sum(head) == sum_to(100));
  });
  CHECK(outer.statistics().cycles.young > 0);
  CHECK(inner.statistics().cycles.major > 0);
}

TEST_CASE("heaps together are limited to what references reach, and give their range back") {
  std::optional<Heap> first{Settings{.max_size = 20_GiB}};
  CHECK_THROWS_WITH(Heap{{.max_size = 20_GiB}}, ContainsSubstring("heaps of this process share"));
  first.reset();
  CHECK(Heap{{.max_size = 20_GiB}}.run([](Mutator& m) { return sum(list(m, 10)); }) == 55);
}

TEST_CASE("a thread's exception goes to its joiner") {
  Heap heap{verified()};
  Thread thread = heap.spawn("", [](Mutator& m) { m.make_array<std::byte>(5'000'000); });
  CHECK_THROWS_AS(thread.join(), OutOfMemory);
}

TEST_CASE("under a schedule only the heap's own threads may attach") {
  Heap heap{scheduled(1)};
  bool refused = false;
  std::jthread{[&] {
    try {
      const Attachment attachment{heap};
    } catch (const UsageError&) {
      refused = true;
    }
  }}.join();
  CHECK(refused);
}

TEST_CASE("a listener's exception comes out of flush_events") {
  struct Failing : Listener {
    void on(const Event& /*event*/) override { throw std::runtime_error{"disk full"}; }
  } listener;
  Heap heap{verified()};
  heap.add_listener(listener);
  heap.run([](Mutator& m) { m.collect(); });
  CHECK_THROWS_WITH(heap.flush_events(), "disk full");
}

TEST_CASE("a freed region is poisoned") {
  if (core::kAsan) return;  // which would report the read
  Heap heap{verified()};
  heap.run([](Mutator& m) {
    const std::byte* payload = m.make_array<std::byte>(8)->data();
    m.collect(CycleKind::kYoung);
    CHECK(*payload == core::Regions::kPoison);
  });
}

#ifdef HEAPLING_CHECKED

struct Forgetful {
  Field<Node> listed, forgotten;
  static constexpr auto fields = heapling::fields(&Forgetful::listed);
};

struct Greedy {
  Greedy() { Mutator::current()->make<Node>(); }
};

TEST_CASE("the checked build catches a stale Ref, whether or not anything moved") {
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    const std::vector<std::function<void()>> safepoints{[&] { m.make<Node>(); },
                                                        [&] { m.make_array<int>(1); },
                                                        [&] { m.poll(); },
                                                        [&] { m.yield(); },
                                                        [&] { const Blocking scope{m}; },
                                                        [&] { m.collect(); },
                                                        [&] { heap.run([](Mutator&) {}); }};
    for (const auto& safepoint : safepoints) {
      const Ref node = m.make<Node>();
      const Value value{node};
      const Root root{m, node};
      safepoint();
      CHECK_THROWS_WITH(node->value, ContainsSubstring("stale Ref"));
      CHECK_THROWS_WITH(value.reference(), ContainsSubstring("stale Ref"));
      CHECK(root->value == 0);
    }
  });
}

TEST_CASE("the checked build catches the other mistakes that lose objects") {
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    CHECK_THROWS_WITH(m.make<Forgetful>(), ContainsSubstring("offset 4 of test::Forgetful"));
    CHECK_THROWS_WITH(m.make<Greedy>(), ContainsSubstring("constructor must not allocate"));
    CHECK_THROWS_WITH(Node{}, ContainsSubstring("only inside a heap object"));
    CHECK_THROWS_WITH(list(m, 1).as<Mixed>(), ContainsSubstring("another type"));
    CHECK_THROWS_WITH(list(m, 0)->value, ContainsSubstring("null"));
    CHECK_THROWS_AS(m.make_array<int>(2)[2], std::out_of_range);
    const Root head{m, list(m, 2)};
    const Blocking scope{m};
    CHECK_THROWS_WITH(head->next.get(), ContainsSubstring("Blocking scope"));
    CHECK_THROWS_WITH(head->value, ContainsSubstring("Blocking scope"));
    CHECK_THROWS_WITH(m.make<Node>(), ContainsSubstring("while blocked"));
  });
}

#endif

}  // namespace
}  // namespace heapling::test
