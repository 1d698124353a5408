// Where objects end up: heaps in the address range, clusters after copying, and spines.
#include <sys/mman.h>

#include <algorithm>
#include <set>

#include "catch.h"
#include "concurrent.h"
#include "heapling/gc/concurrent/speed/cluster.h"
#include "heapling/heuristics/sparse_type.h"
#include "objects.h"

namespace heapling::test {
namespace {

TEST_CASE("a heap keeps clear of what the host has mapped") {
  const auto first_object = [] {
    return Heap{verified()}.run([](Mutator& m) { return m.make<Node>().object().address(); });
  };
  std::byte* usual = first_object();
  void* mine = mmap(usual, 4096, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  REQUIRE(mine == usual);
  *usual = std::byte{42};
  CHECK(first_object() > usual);
  CHECK(*usual == std::byte{42});
  munmap(mine, 4096);
  CHECK(first_object() == usual);
}

struct Link {
  Field<Link> next, previous;
  Field<ByteArray> payload;
  std::int32_t value = 0;
  static constexpr auto fields = heapling::fields(&Link::next, &Link::previous, &Link::payload);
};

// Each link is followed by its payload. Values length, length - 1, ... 1.
Ref<Link> chain(Mutator& m, std::int32_t length, std::size_t payload) {
  Root<Link> head{m};
  for (std::int32_t i = 1; i <= length; ++i) {
    head = m.make<Link>(head, nullptr, nullptr, i);
    if (head->next) head->next->previous = head;
    if (payload != 0) head->payload = m.make_array<std::byte>(payload);
  }
  return head;
}

TEST_CASE("a cluster with cycles is copied once") {
  Heap heap{scheduled(1)};
  Log<CycleEnded> log{heap};
  heap.run([](Mutator& m) {
    const Root head{m, chain(m, 1000, 0)};
    m.collect(CycleKind::kYoung);
  });
  CHECK(log.stop().back().copied == core::bytes_in(3) * 1000);
}

TEST_CASE("threads that race to mark and copy one cluster agree on every member") {
  constexpr std::int32_t kLength = 400;
  for (std::uint64_t schedule = 1; schedule <= 12; ++schedule) {
    CAPTURE(schedule);
    Settings settings = scheduled(schedule, 1_MiB);
    settings.heuristics = Heuristics::kAggressive;
    settings.gc_threads = 3;
    settings.faults.fail_copy_every = schedule % 3 == 0 ? 5 : 0;
    Heap heap{settings};
    Global<RefArray<Link>> shared;
    heap.run([&](Mutator& m) {
      const Root links{m, m.make_array<Field<Link>>(kLength)};
      for (Ref link = chain(m, kLength, 0); link; link = link->next) links[link->value - 1] = link;
      shared.set(m, links);
    });
    on_threads(heap, 3, [&](Mutator& m, unsigned index) {
      const Root links{m, shared.get(m)};
      for (std::size_t i = 0; heap.statistics().cycles.major < 4; ++i) {
        m.make_array<std::byte>(300);
        const std::size_t at = 1 + ((i * 37 + std::size_t{index} * 5) % (kLength - 1));
        REQUIRE(links[at]->next == links[at - 1]);
        REQUIRE(links[at - 1]->previous == links[at]);
      }
    });
    heap.run([&](Mutator& m) { shared.set(m, nullptr); });
  }
}

TEST_CASE("a copy that lost its race is not counted as a survivor") {
  for (std::uint64_t schedule = 1; schedule <= 12; ++schedule) {
    Heap heap{scheduled(schedule, 4_MiB)};
    Log<CycleEnded> log{heap};
    Global<RefArray<Any>> shared;
    heap.run([&](Mutator& m) {
      const Root holder{m, m.make_array<Field<Any>>(2)};
      holder[0] = m.make_array<std::byte>(40'000);
      shared.set(m, holder);
    });
    on_threads(heap, 4, [&](Mutator& m, unsigned index) {
      const Root holder{m, shared.get(m)};
      if (index == 0) m.collect(CycleKind::kYoung);
      for (; heap.statistics().cycles.young == 0; m.poll()) REQUIRE(holder[0]);
    });
    CHECK(log.stop().front().copied == Bytes{16 + 40'008});
  }
}

TEST_CASE("a batch of tracing ends after one large copy") {
  Heap heap{verified(32_MiB)};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Root arrays{m, m.make_array<Field<ByteArray>>(16)};
    for (std::size_t i = 0; i < 16; ++i) arrays[i] = m.make_array<std::byte>(100'000);
    steps.start(CycleKind::kYoung);
    steps.run_through(Phase::kFlip);
    core::Tracer& tracer = core::tracer_of(m.state());
    for (const Field<ByteArray>& array : *arrays)
      tracer.evacuating.push_back(core::Work::of(array.slot()));
    concurrent(heap).evacuator.trace(tracer);
    CHECK(std::ranges::count_if(*arrays, [](const Field<ByteArray>& array) {
            return (array.slot().target().state() & core::state::kCollectionSet) == 0;
          }) == 1);
    steps.finish();
  });
}

TEST_CASE("the sparse type is the commonest linked one whose objects lie far apart") {
  const TypeCount dense{.type = 1, .objects = 500, .size = 16_B};
  const TypeCount sparser{.type = 2, .objects = 8, .size = 24_B};
  const TypeCount sparse{.type = 3, .objects = 16, .size = 24_B};
  const TypeCount chance{.type = 4, .objects = 3, .size = 24_B};
  const TypeCount bulky{.type = 5, .objects = 16, .size = 512_B};
  CHECK_FALSE(sparse_type({dense, chance, bulky}, 16_KiB));
  const SparseType chosen = sparse_type({dense, sparser, sparse}, 16_KiB).value();
  CHECK(chosen.type == 3);
  CHECK(chosen.spacing == 1_KiB);
}

TEST_CASE("a spine is one thread's own, and can be turned off") {
  Settings settings = scheduled(1, 32_MiB);
  settings.region_size = 32_KiB;
  settings.spines = GENERATE(true, false);
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    const Root head{m, chain(m, 16'000, 1000)};
    bool any_apart = false;
    for (Ref link = head; link; link = link->next) {
      any_apart = any_apart || concurrent(heap).regions.of(place_of(link)).age() == core::kSpineAge;
    }
    CHECK(any_apart == settings.spines);
    CHECK(core::fast_path<Link>.words == 3);
  });
}

TEST_CASE("long-lived links are kept apart from their payloads, and stay so when they move") {
  constexpr std::int32_t kLength = 12'000;
  Settings settings = scheduled(1, 32_MiB);
  settings.region_size = 32_KiB;
  settings.nursery_size = 512_KiB;
  settings.tuning.immediate_percent = 100;
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    const Root head{m, chain(m, kLength, 1000)};
    const auto age_of = [&](Ref<Any> object) {
      return concurrent(heap).regions.of(place_of(object)).age();
    };
    // The first nurseries are copied, and each probe's.
    std::size_t apart = 0;
    std::set<std::uint32_t> pages;
    for (Ref link = head; link; link = link->next) {
      if (age_of(link) != core::kSpineAge) continue;
      ++apart;
      pages.insert(place_of(link) / core::Cluster::kWords);
    }
    CHECK(apart > kLength / 4);
    CHECK(pages.size() < apart / 50);
    CHECK(heap.statistics().total.allocated == Bytes{std::uint64_t{kLength} * (24 + 1008)});

    // Without payloads they are no longer sparse, and go back to the TLAB.
    const std::uint64_t outside = heap.statistics().total.tlab.outside;
    chain(m, 5000, 0);
    CHECK(heap.statistics().total.tlab.outside < outside + 400);

    for (Ref link = head; link && link->next; link = link->next) {
      link->next = link->next->next;
      if (link->next) link->next->previous = link;
    }
    Root on_spine{m, head.get()};
    while (age_of(on_spine) != core::kSpineAge) on_spine = on_spine->next;
    const std::uint32_t before = place_of(on_spine);
    m.collect();
    CHECK(place_of(on_spine) != before);
    CHECK(age_of(on_spine) == core::kSpineAge);
    CHECK(age_of(on_spine->payload) == core::kOldAge);
  });
}

}  // namespace
}  // namespace heapling::test
