// How much memory a heap takes: sizing itself, the soft maximum, large objects, giving back.
#include <algorithm>
#include <deque>
#include <fstream>
#include <random>
#include <sstream>

#include "catch.h"
#include "concurrent.h"
#include "heapling/support/platform/host.h"
#include "heapling/support/platform/mapping.h"
#include "objects.h"

namespace heapling::test {
namespace {

// Keeps `live` alive while it replaces four times as much. Returns the most that was committed.
Bytes peak_while_replacing(Mutator& m, Bytes live) {
  const std::size_t count = live.count / 4096;
  const Root table{m, m.make_array<Field<Any>>(count)};
  std::minstd_rand random{1};
  Bytes peak;
  for (std::size_t i = 0; i < 5 * count; ++i) {
    table[i < count ? i : random() % count] = m.make_uninitialized_array<std::byte>(4088);
    if (i % 64 == 0) peak = std::max(peak, concurrent(m.heap()).usage().committed);
  }
  return peak;
}

TEST_CASE("a heap with default settings stays near twice its live data") {
  const Bytes live = GENERATE(2_MiB, 40_MiB);
  Heap heap{{.mode = GENERATE(Mode::kGenerational, Mode::kSingle), .schedule = 1}};
  const Bytes peak = heap.run([&](Mutator& m) { return peak_while_replacing(m, live); });
  const bool single = heap.settings().mode == Mode::kSingle;
  CHECK(peak.count < (live * (single ? 4 : 2) + live / 4 + 8_MiB).count);
  CHECK(heap.statistics().cycles.full == 0);
}

TEST_CASE("a heap with default settings grows past 256 MiB, and shrinks again") {
  Heap heap{{.schedule = 1}};
  heap.run([&](Mutator& m) {
    {
      const Root table{m, m.make_array<Field<Any>>(300)};
      for (std::size_t i = 0; i < 300; ++i) {
        table[i] = m.make_uninitialized_array<std::byte>((1_MiB).count - 8);
      }
    }
    CHECK(heap.statistics().usage.committed >= 300_MiB);
    m.collect();
    m.sleep(Seconds{0.5});
    CHECK(heap.statistics().usage.committed < 10_MiB);
  });
}

TEST_CASE("more growth buys fewer major cycles") {
  const auto majors = [](double percent) {
    Heap heap{{.schedule = 1, .growth_percent = percent}};
    heap.run([](Mutator& m) { peak_while_replacing(m, 30_MiB); });
    return heap.statistics().cycles.major;
  };
  CHECK(majors(25) > 2 * majors(300));
}

TEST_CASE("a limit, pretouch or a textbook collector means a heap of one size") {
  CHECK(resolve({}).growth_percent == 100);
  CHECK(resolve({.schedule = 1}).max_size == 4_GiB);
  CHECK(resolve({.schedule = 1}).region_size == 256_KiB);
  for (const Settings& settings : {Settings{.max_size = 256_MiB}, Settings{.pretouch = true},
                                   Settings{.collector = "semispace"}}) {
    CHECK_FALSE(resolve(settings).growth_percent);
    CHECK(resolve(settings).max_size <= 256_MiB);
  }
}

TEST_CASE("a process can have two dozen heaps that size themselves") {
  std::deque<Heap> heaps;
  for (int i = 0; i < 24; ++i) {
    Heap& heap = heaps.emplace_back(Settings{.schedule = 1});
    CHECK(heap.settings().max_size >= 256_MiB);
    CHECK(heap.run([](Mutator& m) { return sum(list(m, 10)); }) == sum_to(10));
  }
}

TEST_CASE("a soft maximum holds, however far off the limit is") {
  Heap heap{{.max_size = 1_GiB,
             .soft_max_size = 48_MiB,
             .mode = GENERATE(Mode::kGenerational, Mode::kSingle),
             .schedule = 1}};
  const Bytes peak = heap.run([](Mutator& m) { return peak_while_replacing(m, 16_MiB); });
  // Single mode copies much of the live data, and the copies may go beyond it for a moment.
  CHECK(peak.count <= (heap.settings().mode == Mode::kSingle ? 66_MiB : 55_MiB).count);
}

TEST_CASE("buffers of any one size fill three quarters of the heap") {
  // In 64ths of a region: just over a third, a half, one, two and three regions.
  const std::size_t length = GENERATE(22U, 32U, 64U, 128U, 192U) * std::size_t{512};
  CAPTURE(length);
  Settings settings = scheduled(1, 8_MiB);
  settings.region_size = 32_KiB;
  Heap{settings}.run([&](Mutator& m) {
    const Root table{m, m.make_array<Field<ByteArray>>(1000)};
    std::size_t count = 0;
    const auto fill = [&] {
      for (;; ++count) {
        const Ref bytes = m.make_uninitialized_array<std::byte>(length);
        bytes[0] = bytes[length - 1] = static_cast<std::byte>(count);
        table[count] = bytes;
      }
    };
    CHECK_THROWS_AS(fill(), OutOfMemory);
    CHECK(count * length >= (6_MiB).count);
    for (std::size_t i = 0; i < count; ++i) {
      REQUIRE(table[i][0] == static_cast<std::byte>(i));
      REQUIRE(table[i][length - 1] == static_cast<std::byte>(i));
    }
  });
}

TEST_CASE("objects of all sizes keep their contents in joined regions, through any cycle") {
  const std::uint64_t schedule = GENERATE(range(1U, 9U));
  CAPTURE(schedule);
  Settings settings = scheduled(schedule, 4_MiB);
  settings.region_size = 32_KiB;
  settings.faults.fail_copy_every = schedule % 3 == 0 ? 5 : 0;
  Heap{settings}.run([&](Mutator& m) {
    std::minstd_rand random{static_cast<unsigned>(schedule)};
    const Root table{m, m.make_array<Field<RefArray<Node>>>(80)};
    for (std::size_t i = 0; i < 800; ++i) {
      const std::size_t at = random() % 80;
      const std::size_t length = 1 + (random() % (random() % 2 == 0 ? 100 : 24'000));
      if (table[at]) REQUIRE(table[at][table[at]->size() - 1]->value == std::ssize(*table[at]));
      const Root array{m, m.make_array<Field<Node>>(length)};
      array[length - 1] = m.make<Node>(nullptr, static_cast<std::int64_t>(length));
      table[at] = array;
      if (i % 97 == 0) m.collect(random() % 2 == 0 ? CycleKind::kFull : CycleKind::kMajor);
    }
  });
}

TEST_CASE("a full collection leaves joined regions that are full as they are") {
  Settings settings = verified(4_MiB, Mode::kSingle);
  settings.region_size = 32_KiB;
  settings.tlab.enabled = false;
  Heap{settings}.run([](Mutator& m) {
    const Root first{m, m.make_array<std::byte>(20'000)};
    const Root rest{m, list(m, 1500)};
    const std::uint32_t place = place_of(rest);
    m.collect(CycleKind::kFull);
    CHECK(place_of(rest) == place);
    CHECK(sum(rest) == sum_to(1500));
  });
}

// The kernel's flags for the mapping that holds this address: "hg" wants huge pages, "nh" has none.
std::string flags_at(const void* address) {
  std::ifstream smaps{"/proc/self/smaps"};
  bool inside = false;
  for (std::string line; std::getline(smaps, line);) {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    char dash = 0;
    if (std::istringstream{line} >> std::hex >> begin >> dash >> end && dash == '-') {
      const auto place = reinterpret_cast<std::uintptr_t>(address);
      inside = begin <= place && place < end;
    }
    if (inside && line.starts_with("VmFlags:")) return line;
  }
  return {};
}

TEST_CASE("the kernel may not fill in a huge page that was given back in part") {
  const core::Reservation memory{8_MiB};
  std::byte* const start = memory.bytes().data();
  if (flags_at(start).find(" hg") == std::string::npos) return;  // this kernel has none
  const std::unique_ptr scheduler = core::make_os_scheduler();
  core::Lock lock{*scheduler};
  core::CommittedMemory committed{memory.bytes(), 256_KiB, true, *scheduler};
  const auto discard = [&](auto is_free) {
    std::unique_lock guard{lock};
    const Bytes size = committed.discard_around(start, is_free, guard);
    CHECK_FALSE(guard.owns_lock());
    return size;
  };
  const std::span first_page = memory.bytes().first(core::kHugePage);
  const auto all_but_first = [&](const std::byte* place) { return place >= start + (256 << 10); };

  CHECK(discard(all_but_first) == 1792_KiB);
  CHECK_THAT(flags_at(start), ContainsSubstring(" nh"));
  CHECK_THAT(flags_at(start + core::kHugePage), ContainsSubstring(" hg"));
  if (GENERATE(true, false)) {
    std::unique_lock guard{lock};
    committed.commit(first_page);
    REQUIRE(committed.may_rejoin());
    committed.rejoin(guard);
  } else {
    CHECK(discard([](const std::byte*) { return true; }) == 256_KiB);
  }
  CHECK_THAT(flags_at(start), ContainsSubstring(" hg"));
}

}  // namespace
}  // namespace heapling::test
