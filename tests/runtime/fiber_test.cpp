// Fibers as mutators.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <set>
#include <string>
#include <thread>

#include "catch.h"
#include "heapling/support/platform/sanitizers.h"
#include "objects.h"

namespace heapling::test {
namespace {

constexpr bool kSanitized = core::kAsan || core::kTsan;

TEST_CASE("fibers take turns, sleep and are joined") {
  Heap heap{scheduled(1)};
  heap.run([&](Mutator& m) {
    std::string order;
    const auto speaker = [&](char name, double nap) {
      return m.spawn([&order, name, nap](Mutator& own) {
        order += name;
        own.yield();
        order += name;
        own.sleep(Seconds{nap});
        order += name;
      });
    };
    Fiber slow = speaker('a', 2);
    const Fiber quick = speaker('b', 1);
    CHECK(order.empty());
    slow.join();
    CHECK(order == "ababba");
    CHECK(heap.now().count() == Approx(2).margin(0.01));
  });
}

TEST_CASE("meeting and joining are safepoints, even when they never have to wait") {
  Heap heap{verified()};
  Rendezvous alone{heap, 1};
  std::atomic<bool> collected = false;
  on_threads(heap, 3, [&](Mutator& m, unsigned index) {
    while (index == 0 && !collected) alone.arrive_and_wait(m);
    while (index == 1 && !collected) m.spawn([](Mutator&) {}).join();
    for (int i = 0; index == 2 && i < 20; ++i) m.collect();
    collected = true;
  });
  CHECK(heap.statistics().cycles.major == 20);
}

TEST_CASE("a thread that detaches first runs its fibers to their end") {
  Heap heap{verified()};
  std::int64_t total = 0;
  Fiber outlives = heap.run(
      [&](Mutator& m) { return m.spawn([&](Mutator& own) { total = sum(list(own, 10)); }); });
  CHECK(total == 55);
  CHECK_NOTHROW(outlives.join());
}

TEST_CASE("an exception goes to the joiner, a thousand times on one stack") {
  Heap heap{verified()};
  heap.run([](Mutator& m) {
    std::set<const void*> stacks;
    for (int i = 0; i < 1000; ++i) {
      Fiber fiber = m.spawn([&](Mutator& own) {
        const Root head{own, list(own, 2)};
        stacks.insert(__builtin_frame_address(0));
        throw std::runtime_error{std::to_string(i)};
      });
      REQUIRE_THROWS_WITH(fiber.join(), std::to_string(i));
    }
    CHECK(stacks.size() == 1);
  });
}

TEST_CASE("each fiber keeps the exception that it is handling") {
  Heap heap{verified()};
  heap.run([](Mutator& m) {
    const auto rethrower = [&](const char* text) {
      return m.spawn([text](Mutator& own) {
        try {
          throw std::runtime_error{text};
        } catch (...) {
          own.yield();
          throw;
        }
      });
    };
    Fiber first = rethrower("first");
    Fiber second = rethrower("second");
    CHECK_THROWS_WITH(first.join(), "first");
    CHECK_THROWS_WITH(second.join(), "second");
  });
}

TEST_CASE("fibers allocate from their own carrier's TLAB") {
  const int rounds = kSanitized ? 100 : 10'000;
  Settings settings{.max_size = 64_MiB};
  settings.schedule = GENERATE(std::optional<std::uint64_t>{}, 1);
  Heap heap{settings};
  std::atomic<int> good = 0;
  on_threads(heap, 4, [&](Mutator& carrier, unsigned index) {
    const auto from_own_tlab = [&](Ref<Node> node) {
      const core::Range used = carrier.state().tlab.used();
      return place_of(node) + 3 == used.end || carrier.state().tlab.statistics.outside != 0;
    };
    std::vector<Fiber> fibers;
    for (unsigned id = 16 * index; id < 16 * (index + 1); ++id) {
      fibers.push_back(carrier.spawn([&, id](Mutator& m) {
        for (int i = 0; i < rounds; ++i) {
          const Root first{m, m.make<Node>(nullptr, id)};
          const bool own = from_own_tlab(first);
          m.yield();
          const Ref second = m.make<Node>(first, id);
          if (own && from_own_tlab(second) && Mutator::current() == &carrier &&
              sum(second) == 2 * std::int64_t{id}) {
            good += 2;
          }
        }
      }));
    }
    for (Fiber& fiber : fibers) fiber.join();
  });
  CHECK(good == 128 * rounds);
}

TEST_CASE("parked and unstarted fibers keep their objects through moving cycles") {
  const int count = kSanitized ? 100 : 1000;
  Heap heap{verified()};
  heap.run([&](Mutator& m) {
    Stepper steps{m};
    const Root own{m, list(m, 1)};
    std::atomic<bool> done = false;
    std::int64_t intact = 0;
    std::vector<Fiber> fibers;
    fibers.reserve(count + 1);
    for (int i = 0; i < count; ++i) {
      fibers.push_back(m.spawn([&](Mutator& fiber) {
        Root held{fiber, list(fiber, 1)};
        // The old root is gone by the time that a worker would look for it.
        for (; !done; fiber.yield()) held = fiber.make<Node>(held, 0);
        intact += sum(held);
      }));
    }
    for (int cycle = 0; cycle < 10; ++cycle) {
      steps.start(cycle % 2 == 0 ? CycleKind::kYoung : CycleKind::kMajor);
      steps.step();
      if (cycle % 3 != 2) m.yield();
      steps.finish();
    }
    fibers.push_back(m.spawn(
        [&, held = Global{m, list(m, 1)}](Mutator& fiber) { intact += sum(held.get(fiber)); }));
    steps.start(CycleKind::kFull);
    steps.finish();
    done = true;
    fibers.clear();
    CHECK(intact + sum(own) == count + 2);
  });
}

TEST_CASE("twenty thousand parked fibers add no roots to a pause") {
  const int count = kSanitized ? 100 : 20'000;
  Heap heap{{.max_size = 16_MiB}};
  Rendezvous never{heap, 100'000};
  heap.run([&](Mutator& m) {
    const Root own{m, list(m, 1)};
    std::int64_t intact = 0;
    std::vector<Fiber> fibers;
    fibers.reserve(count);
    for (int i = 0; i < count; ++i) {
      fibers.push_back(m.spawn([&](Mutator& fiber) {
        const Root held{fiber, list(fiber, 1)};
        never.arrive_and_wait(fiber);
        intact += sum(held);
      }));
    }
    m.yield();
    Stepper steps{m};
    const std::uint64_t before = heap.statistics().roots_in_pauses;
    steps.start(CycleKind::kYoung);
    steps.finish();
    CHECK(heap.statistics().roots_in_pauses - before == 1);
    never.cancel();
    fibers.clear();
    CHECK(intact == count);
  });
}

TEST_CASE("at the mapping limit spawning fails by name, and the heap goes on") {
  Settings settings{.max_size = 16_MiB};
  settings.faults.mapping_limit = kSanitized ? 200 : 65'530;
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    std::vector<Fiber> fibers;
    std::size_t ran = 0;
    const auto spawn_many = [&] {
      for (int i = 0; i < 40'000; ++i) fibers.push_back(m.spawn([&](Mutator&) { ++ran; }, 16_KiB));
    };
    CHECK_THROWS_WITH(spawn_many(), ContainsSubstring("vm.max_map_count"));
    const std::size_t spawned = fibers.size();
    CHECK(spawned < settings.faults.mapping_limit / 2);
    CHECK(spawned > settings.faults.mapping_limit / 3);
    m.collect();
    fibers.clear();
    CHECK(ran == spawned);
  });
}

// What a child process that runs `body` writes to standard error, and whether it failed.
std::pair<std::string, bool> in_child(void (*body)(Heap&)) {
  std::FILE* errors = std::tmpfile();
  const pid_t child = fork();
  if (child == 0) {
    dup2(fileno(errors), STDERR_FILENO);
    if (!kSanitized) static_cast<void>(std::signal(SIGSEGV, SIG_DFL));
    static_cast<void>(std::signal(SIGABRT, SIG_DFL));
    {
      Heap heap{verified()};
      body(heap);
    }
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  std::string text(1U << 16U, '\0');
  text.resize(std::max<ssize_t>(0, pread(fileno(errors), text.data(), text.size(), 0)));
  static_cast<void>(std::fclose(errors));
  return {text, status != 0};
}

TEST_CASE("below a fiber's stack lies a guard") {
  const auto overrun = [](Heap& heap) {
    heap.run([](Mutator& m) {
      const auto write_below = [](Mutator&) {
        *(static_cast<volatile char*>(__builtin_frame_address(0)) - (40 << 10)) = 1;
      };
      m.spawn(write_below, 32_KiB).join();
    });
  };
  CHECK(in_child(overrun).second);
}

TEST_CASE("a heap that is destroyed before its handles says so") {
  const auto [text, failed] = in_child([](Heap& heap) {
    static const Global<Node> kLate = heap.run([](Mutator& m) { return Global{m, list(m, 1)}; });
  });
  CHECK(failed);
  CHECK_THAT(text, ContainsSubstring("destroyed before a Global"));
}

TEST_CASE("the sanitizers see through fibers and into the heap") {
  const auto read_freed_region = [](Heap& heap) {
    heap.run([](Mutator& m) {
      const volatile std::int64_t* stale = &list(m, 1)->value;
      m.collect(CycleKind::kYoung);
      static_cast<void>(*stale + 0);
    });
  };
  const auto race_between_fibers = [](Heap& heap) {
    [[maybe_unused]] static int unguarded = 0;
    static std::atomic<int> started = 0;
    on_threads(heap, 2, [](Mutator& carrier, unsigned) {
      const Fiber fiber = carrier.spawn([](Mutator&) {
        // Relaxed, so that meeting here orders nothing.
        started.fetch_add(1, std::memory_order_relaxed);
        while (started.load(std::memory_order_relaxed) < 2) std::this_thread::yield();
        ++unguarded;
        started.fetch_add(1, std::memory_order_relaxed);
        while (started.load(std::memory_order_relaxed) < 4) std::this_thread::yield();
      });
    });
  };
  CHECK((in_child(read_freed_region).first.find("use-after-poison") != std::string::npos) ==
        core::kAsan);
  CHECK((in_child(race_between_fibers).first.find("data race") != std::string::npos) ==
        core::kTsan);
}

}  // namespace
}  // namespace heapling::test
