// The collector's own memory follows objects and not edges, shrinks, and may be refused.
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <new>

#include "catch.h"
#include "concurrent.h"
#include "heapling/support/platform/mapping.h"

namespace heapling::test {
namespace {

constexpr std::size_t kVertices = 2000;

struct Wide {
  std::array<Field<Node>, 300> links;
  static constexpr auto fields = heapling::fields(&Wide::links);
};

// Each vertex is an array of references to others.
Ref<RefArray<Any>> graph(Mutator& m, std::size_t degree) {
  const Root all{m, m.make_array<Field<Any>>(kVertices)};
  for (std::size_t i = 0; i < kVertices; ++i) all[i] = m.make_array<Field<Any>>(degree);
  for (std::size_t i = 0; i < kVertices * degree; ++i) {
    all[i / degree].as<RefArray<Any>>()[i % degree] = all[i * 1237 % (kVertices - 1)];
  }
  return all[0].as<RefArray<Any>>();
}

TEST_CASE("a tracing stack grows with the objects of a graph, and not with its edges") {
  const std::size_t degree = GENERATE(10, 40, 300);
  const bool marking = GENERATE(true, false);
  CAPTURE(degree, marking);
  Heap heap{verified(16_MiB)};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Root first{m, graph(m, degree)};
    steps.start(marking ? CycleKind::kMajor : CycleKind::kYoung);
    steps.run_through(marking ? Phase::kInitMark : Phase::kFlip);

    core::Tracer& tracer = core::tracer_of(m.state());
    core::Packet& stack = marking ? tracer.marking : tracer.evacuating;
    stack.push_back(core::Work::grey(first.object()));
    std::size_t deepest = 0;
    while (!stack.empty()) {
      marking ? concurrent(heap).marker.trace(tracer) : concurrent(heap).evacuator.trace(tracer);
      deepest = std::max(deepest, stack.size());
    }
    CHECK(deepest > 100);
    CHECK(deepest <= 3 * kVertices);
    steps.finish();
  });
}

TEST_CASE("an object with hundreds of fields is evacuated whole") {
  Heap heap{verified()};
  heap.run([](Mutator& m) {
    const Root wide{m, m.make<Wide>()};
    for (Field<Node>& field : wide->links) field = m.make<Node>(nullptr, 7);
    m.collect(CycleKind::kYoung);
    for (const Field<Node>& field : wide->links) REQUIRE(field->value == 7);
  });
}

TEST_CASE("an object that is overwritten again and again during marking is queued once") {
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Root pair{m, m.make_array<Field<Node>>(1)};
    const Root node{m, m.make<Node>()};
    steps.start(CycleKind::kMajor);
    steps.run_through(Phase::kInitMark);
    for (int i = 0; i < 1000; ++i) pair[0] = node;
    // A later log drops it, since it is marked.
    CHECK_FALSE(concurrent(heap).is_unmarked(node.object()));
    steps.finish();
  });
}

TEST_CASE("the tables of handles and stacks shrink after a peak") {
  Settings settings = scheduled(1);
  settings.collector = GENERATE("concurrent", "mark-sweep");
  Heap heap{settings};
  core::Roots& roots = heap.parts().roots;
  heap.run([&](Mutator& m) {
    const Global first{m, m.make<Node>(nullptr, 7)};
    {
      const std::vector<Global<Node>> strong(10'000, first);
      const std::vector<Weak<Node>> weak(10'000, Weak{m, first.get(m)});
      std::vector<Fiber> fibers(50);
      for (Fiber& fiber : fibers) fiber = m.spawn([](Mutator&) {});
      CHECK(roots.globals.begin_scan(false) == 40);
    }
    m.collect();
    m.collect();
    CHECK(roots.globals.begin_scan(false) == 1);
    CHECK(roots.weaks.begin_scan(false) == 0);
    CHECK(roots.stacks.begin_scan(false) == 1);
    CHECK(first.get(m)->value == 7);
  });
}

Bytes resident(std::span<std::byte> memory) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::vector<unsigned char> pages(memory.size() / page);
  REQUIRE(mincore(memory.data(), memory.size(), pages.data()) == 0);
  return {page * std::ranges::count_if(pages, [](unsigned char it) { return (it & 1U) != 0; })};
}

TEST_CASE("the marks of memory that has been given back are given back too") {
  Heap heap{{.max_size = 64_MiB, .schedule = 1}};
  const core::Marker& marker = concurrent(heap).marker;
  const auto marks = [&] {
    return resident(marker.marks().bytes()) + resident(marker.last_marks().bytes());
  };
  heap.run([&](Mutator& m) {
    {
      const Root table{m, m.make_array<Field<ByteArray>>(4000)};
      for (std::size_t i = 0; i < 4000; ++i) table[i] = m.make_uninitialized_array<std::byte>(8000);
      m.collect();
      CHECK(marks() > 400_KiB);
    }
    m.collect();
    m.sleep(Seconds{6});
    m.collect();
    m.sleep(Seconds{0.1});
    CHECK(marks() <= 128_KiB);
  });
}

TEST_CASE(
    "when the system refuses native memory, cycles go on; when all is gone, threads are told") {
  struct Refusal {
    Refusal() { core::refuse_native_memory = true; }
    Refusal(const Refusal&) = delete;
    Refusal& operator=(const Refusal&) = delete;
    ~Refusal() {
      for (const auto& [memory, size] : taken) core::native_free(memory, size);
      core::refuse_native_memory = false;
    }
    void take_all(std::size_t size) {
      const auto take = [&] {
        for (;;) taken.emplace_back(core::native_allocate(size), size);
      };
      CHECK_THROWS_AS(take(), std::bad_alloc);
    }
    std::vector<std::pair<void*, std::size_t>> taken;
  };
  Heap heap{{.max_size = 16_MiB, .assists = false, .verify = true}};
  heap.run([&](Mutator& m) {
    const Root first{m, graph(m, 40)};
    Refusal refusal;
    m.collect(CycleKind::kYoung);
    m.collect();
    CHECK(heap.statistics().live >= 168_B * (kVertices - 1));

    for (std::size_t size = 65536; size >= 8; size -= size > 4096 ? 1024 : 8)
      refusal.take_all(size);
    CHECK_THROWS_AS(m.collect(), std::bad_alloc);
  });
}

}  // namespace
}  // namespace heapling::test
