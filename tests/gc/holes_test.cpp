// Reusing the dead memory between old objects (gc/concurrent/holes.h).
#include <algorithm>
#include <random>
#include <set>

#include "catch.h"
#include "concurrent.h"
#include "objects.h"

namespace heapling::test {
namespace {

using enum Phase;
using Table = RefArray<ByteArray>;

constexpr std::size_t kEntries = 2000;
constexpr std::size_t kLength = 248;

// No cycle of this heap evacuates an old region.
Settings sweeping_only() {
  Settings settings = scheduled(1, 4_MiB);
  settings.tuning.garbage_percent = settings.tuning.ignore_garbage_percent = 100;
  return settings;
}

Ref<ByteArray> entry(Mutator& m, std::size_t index, std::size_t length = kLength) {
  const Ref bytes = m.make_array<std::byte>(length);
  std::ranges::fill(*bytes, static_cast<std::byte>(index));
  return bytes;
}

bool is_whole(Ref<Table> table) {
  for (std::size_t i = 0; i < table->size(); ++i) {
    const Ref bytes = table[i];
    const auto is_own = [&](std::byte byte) { return byte == static_cast<std::byte>(i); };
    if (bytes && !std::ranges::all_of(*bytes, is_own)) return false;
  }
  return true;
}

void run_cycle(Stepper& steps, CycleKind kind) {
  steps.start(kind);
  steps.finish();
}

// An old table of which every second entry has died. Mutators allocate old if `wholesale`.
struct HalfDead {
  HalfDead(Mutator& m, bool wholesale) : table(m, m.make_array<Field<ByteArray>>(kEntries)) {
    if (wholesale) {
      const Root survivors{m, list(m, 8000)};
      m.collect(CycleKind::kYoung);
      while (!concurrent(m.heap()).allocates_in_holes()) m.sleep(Seconds{1e-3});
    }
    steps.emplace(m);
    REQUIRE(concurrent(m.heap()).allocates_in_holes() == wholesale);
    for (std::size_t i = 0; i < kEntries; ++i) table[i] = entry(m, i);
    for (std::size_t i = 0; i < kEntries; i += 2) {
      dead.insert(place_of(table[i]));
      table[i] = nullptr;
    }
  }

  // Returns how many of the new entries lie where a dead one did.
  std::size_t refill(Mutator& m, std::size_t step = 2) {
    for (std::size_t i = 0; i < kEntries; i += step) table[i] = entry(m, i);
    return reusing();
  }
  std::size_t reusing() const {
    return std::ranges::count_if(
        *table, [&](Ref<ByteArray> bytes) { return bytes && dead.contains(place_of(bytes)); });
  }

  Root<Table> table;
  std::optional<Stepper> steps;
  std::set<std::uint32_t> dead;
};

TEST_CASE("a free list gives the smallest hole that fits, and keeps the rest") {
  const core::Reservation memory{512_KiB};
  core::FreeList list;
  core::Words at = memory.begin();
  for (const core::Words size : {40, 1, 5, 3000, 12}) list.add({at, (at += size + 1) - 1});
  CHECK(list.take(6, 100).size() == 12);
  CHECK(list.take(41, 1000).size() == 1000);
  CHECK_FALSE(list.take(2001, 5000));
  CHECK(list.take(1, 5000).size() == 5);
  CHECK(list.take(1, 5000).size() == 40);
  CHECK(list.take(1, 5000).size() == 2000);
  CHECK_FALSE(list.take(1, 5000));

  for (const core::Words size : {9000, 1000}) list.add({at, at += size});
  CHECK(list.take(2000, 9999).size() == 9000);
  CHECK(list.take(2, 9999).size() == 1000);
}

TEST_CASE("survivors are promoted into holes, and young objects are kept out of them") {
  Settings settings = sweeping_only();
  settings.tuning.max_tenuring_age = 1;
  settings.holes = GENERATE(true, false);
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    HalfDead old{m, false};
    run_cycle(*old.steps, CycleKind::kMajor);
    const HeapUsage swept = heap.statistics().usage;
    CHECK((swept.holes >= 256_B * (kEntries / 2)) == settings.holes);
    CHECK(old.refill(m) == 0);
    run_cycle(*old.steps, CycleKind::kYoung);
    CHECK((old.reusing() > kEntries * 4 / 10) == settings.holes);
    const HeapUsage after = heap.statistics().usage;
    CHECK((after.old + after.holes == swept.old + swept.holes) == settings.holes);
    CHECK(is_whole(old.table));
  });
}

TEST_CASE("what is made in a hole outlives the cycle, in whichever phase it is made") {
  const Phase phase = GENERATE(kInitMark, kMark, kFinalMark, kSelect, kCleanup);
  const bool wholesale = GENERATE(true, false);
  CAPTURE(phase, wholesale);
  Settings settings = sweeping_only();
  settings.tuning.max_tenuring_age = 1;
  Heap heap{settings};
  Log<CycleEnded> log{heap};
  heap.run([&](Mutator& m) {
    HalfDead old{m, wholesale};
    run_cycle(*old.steps, CycleKind::kMajor);
    old.steps->start(CycleKind::kMajor);
    old.steps->run_through(phase);
    old.refill(m, 4);
    const Weak<ByteArray> weak{m, old.table[0]};
    if (!wholesale && phase == kInitMark) old.steps->start(CycleKind::kYoung);
    old.steps->finish();
    CHECK((old.reusing() > kEntries / 8) == (wholesale || phase == kInitMark));

    // Any hole that was listed over them is filled now.
    const Root others{m, m.make_array<Field<ByteArray>>(kEntries)};
    for (std::size_t i = 0; i < kEntries; ++i) others[i] = entry(m, i + 1);
    run_cycle(*old.steps, CycleKind::kYoung);
    CHECK(is_whole(old.table));
    CHECK(weak.get(m) == old.table[0]);
  });
  std::set<Bytes> marked;
  for (const CycleEnded& cycle : log.stop()) {
    if (cycle.kind == CycleKind::kMajor && cycle.cause.rule == Rule::kExplicit)
      marked.insert(cycle.marked);
  }
  CHECK(marked.size() == 1);
}

TEST_CASE("a weak handle to a dead object does not name the next one in its hole") {
  Heap{sweeping_only()}.run([](Mutator& m) {
    HalfDead old{m, true};
    const Weak<ByteArray> weak{m, old.table[1]};
    const std::uint32_t place = place_of(old.table[1]);
    old.table[1] = nullptr;
    run_cycle(*old.steps, CycleKind::kMajor);
    bool reused = false;
    for (int i = 0; i < 5000 && !reused; ++i) {
      const std::uint32_t fresh = place_of(entry(m, 0));
      reused = fresh <= place && place < fresh + 32;
    }
    CHECK(reused);
    CHECK_FALSE(weak.get(m));
  });
}

TEST_CASE("moving on to the next hole is not a TLAB refill") {
  Settings settings = sweeping_only();
  settings.tlab = {.resize = false, .size = 16_KiB};
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    HalfDead old{m, true};
    run_cycle(*old.steps, CycleKind::kMajor);
    const auto refills = [&] { return m.state().tlab.statistics.refills; };
    const std::uint64_t before = refills();
    CHECK(old.refill(m) > kEntries * 4 / 10);
    CHECK(refills() - before == Approx(256.0 * kEntries / 2 / 16384).margin(1));
  });
  const ThreadStatistics total = heap.statistics().total;
  CHECK(total.tlab.received ==
        total.allocated - total.tlab.outside_bytes + total.tlab.refill_waste + total.tlab.gc_waste);
}

TEST_CASE("an object that fits no hole goes elsewhere, and the holes are kept") {
  Heap heap{sweeping_only()};
  heap.run([&](Mutator& m) {
    HalfDead old{m, true};
    run_cycle(*old.steps, CycleKind::kMajor);
    for (int i = 0; i < 4; ++i) entry(m, 0, 1000);
    CHECK(old.refill(m) > kEntries * 4 / 10);
  });
}

TEST_CASE("threads that come and go do not each cost the holes that they have swept") {
  Heap heap{sweeping_only()};
  heap.run([&](Mutator& m) {
    HalfDead old{m, true};
    run_cycle(*old.steps, CycleKind::kMajor);
    const Bytes before = concurrent(heap).usage().holes;
    for (int i = 0; i < 20; ++i) heap.spawn("", [](Mutator& other) { entry(other, 0); }).join();
    CHECK((before - concurrent(heap).usage().holes).count <= (64_KiB).count);
  });
}

struct Large {
  Field<Node> child;
  std::array<std::byte, 17'000> load{};
  static constexpr auto fields = heapling::fields(&Large::child);
};

TEST_CASE("a survivor with no young region to go to is promoted, and its young child remembered") {
  Settings settings = sweeping_only();
  settings.tuning.min_tenuring_age = 4;
  settings.tlab.enabled = false;
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    HalfDead old{m, false};
    for (std::size_t i = 100; i < 400; ++i) old.table[i] = nullptr;
    run_cycle(*old.steps, CycleKind::kMajor);
    const Root holder{m, m.make_array<Field<Any>>(2)};
    holder[0] = m.make<Node>();
    holder[1] = m.make<Large>(m.make<Node>(nullptr, 7));
    old.steps->start(CycleKind::kYoung);
    old.steps->run_through(kFlip);

    // This read gives the thread a young buffer. Nothing else of that generation is to be had.
    CHECK_FALSE(is_old(holder[0]));
    core::Regions& regions = concurrent(heap).regions;
    core::Region& survivors = regions.of(place_of(holder));
    core::fill(survivors.used_end(), survivors.end);
    survivors.top = survivors.end;
    while (regions.take(kMaxAge, core::Taker::kCollector) != nullptr) {
    }
    const Root large{m, Ref<Any>{holder[1]}.as<Large>()};
    CHECK(is_old(large));
    old.steps->finish();
    run_cycle(*old.steps, CycleKind::kYoung);
    CHECK(large->child->value == 7);
  });
}

TEST_CASE("values of mixed size are replaced in one and a half times their size, concurrently") {
  constexpr std::size_t kValues = 10'000;
  Settings settings = scheduled(GENERATE(1, 2), 4_MiB);
  settings.verify = false;
  settings.wholesale_promotion = GENERATE(true, false);
  CAPTURE(settings.wholesale_promotion);
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    std::minstd_rand random{1};
    const Root table{m, m.make_array<Field<ByteArray>>(kValues)};
    for (std::size_t i = 0; i < 10 * kValues; ++i) {
      const std::size_t at = i < kValues ? i : random() % kValues;
      table[at] = entry(m, at, 16 + (random() % 480));
    }
    CHECK(is_whole(table));
  });
  const CycleCounts cycles = heap.statistics().cycles;
  CHECK(cycles.degenerated + cycles.full == 0);
  if (settings.wholesale_promotion) CHECK(cycles.abbreviated > cycles.major / 2);
  // 23 MiB of garbage, and 1.4 MiB to spare.
  CHECK(cycles.major < 50);
}

struct Cell {
  Field<Cell> next;
  std::array<char, 52> load{};
  static constexpr auto fields = heapling::fields(&Cell::next);
};

TEST_CASE("one dead old cell of a queue does not make all later cells old") {
  Settings settings = scheduled(1, 4_MiB);
  settings.verify = false;
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    Root tail{m, m.make<Cell>()};
    m.collect();
    const auto pump = [&] {
      for (int i = 0; i < 200'000; ++i) {
        const Ref cell = m.make<Cell>();
        tail->next = cell;
        tail = cell;
      }
    };
    pump();
    CHECK(heap.statistics().cycles.promotions > 0);
    const std::uint64_t majors = heap.statistics().cycles.major;
    pump();
    CHECK(heap.statistics().cycles.major == majors);
    CHECK_FALSE(is_old(tail));
  });
}

}  // namespace
}  // namespace heapling::test
