// TLABs as a thread's statistics show them.
#include <atomic>

#include "catch.h"
#include "objects.h"

namespace heapling::test {
namespace {

ThreadStatistics own_figures(Mutator& m) { return m.heap().statistics().threads.at(0); }

// Header included.
void allocate(Mutator& m, std::size_t bytes) { m.make_uninitialized_array<std::byte>(bytes - 8); }

TEST_CASE("every byte of a TLAB is an object or counted waste") {
  const TlabSettings tlab = GENERATE(TlabSettings{}, TlabSettings{.resize = false, .size = 2_KiB},
                                     TlabSettings{.enabled = false});
  Heap heap{{.max_size = 8_MiB, .tlab = tlab, .verify = true}};
  Bytes asked;
  heap.run([&](Mutator& m) {
    for (std::size_t i = 0; i < 20'000; ++i) {
      const std::size_t size = i % 1000 == 0 ? 200'000 : 16 + (8 * (i * i % 173));
      allocate(m, size);
      asked += Bytes{size};
    }
  });
  const ThreadStatistics total = heap.statistics().total;
  CHECK(total.allocated == asked);
  CHECK(total.tlab.received + total.tlab.outside_bytes ==
        asked + total.tlab.refill_waste + total.tlab.gc_waste);
  CHECK((total.tlab.outside == 20'000) == !tlab.enabled);
  CHECK((total.tlab.refills == 0) == !tlab.enabled);
}

TEST_CASE("a long tail is kept, until the rising limit gives it up") {
  Heap heap{{.max_size = 64_MiB, .tlab = {.resize = false, .size = 64_KiB}}};
  heap.run([](Mutator& m) {
    allocate(m, 16);  // comes on top of the TLAB's 64 KiB
    // The limit starts at 1024 bytes, and each allocation outside adds 32.
    allocate(m, 65536 - 1088);
    for (const std::uint64_t outside : {1, 2}) {
      allocate(m, 2000);
      CHECK(own_figures(m).tlab.slow_allocations == outside);
      CHECK(own_figures(m).tlab.refills == 1);
    }
    allocate(m, 2000);
    const TlabStatistics tlab = own_figures(m).tlab;
    CHECK(tlab.refills == 2);
    CHECK(tlab.refill_waste == 1088_B);
    CHECK(tlab.received == 64_KiB * 2 + 2016_B);
  });
}

TEST_CASE("sampling does not make cycles start with a TLAB just begun") {
  Settings settings{
      .max_size = 64_MiB, .nursery_size = 1_MiB, .sample_interval = 4_KiB, .schedule = 1};
  settings.tlab = {.resize = false, .size = 256_KiB};
  Heap heap{settings};
  heap.run([](Mutator& m) { make_garbage(m, 20_MiB); });
  CHECK(heap.statistics().total.tlab.waste_percent() < 10);
}

TEST_CASE("a busy thread's TLABs grow, and a quiet one's shrink") {
  Heap heap{{.max_size = 64_MiB, .nursery_size = 8_MiB, .schedule = 1}};
  std::array<Bytes, 2> desired;
  std::atomic<bool> done = false;
  on_threads(heap, 2, [&](Mutator& m, unsigned index) {
    if (index == 0) {
      make_garbage(m, 64_MiB);
      done = true;
    }
    for (; !done; m.sleep(Seconds{1e-4})) m.make<Node>();
    desired.at(index) = m.state().budget.desired;
  });
  CHECK(as_double(desired[0]) == Approx(as_double(8_MiB / 50)).epsilon(0.02));
  CHECK(desired[1] == 2_KiB);
}

}  // namespace
}  // namespace heapling::test
