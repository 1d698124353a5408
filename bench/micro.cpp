// The cost of each operation of the API, by itself. Run it with ./dev micro.
#include <benchmark/benchmark.h>
#include <heapling/heapling.h>

#include <algorithm>
#include <vector>

namespace {

using namespace heapling;
using benchmark::DoNotOptimize;
using benchmark::State;

struct Node {
  Field<Node> next;
  Field<Node> other{};
  static constexpr auto fields = heapling::fields(&Node::next, &Node::other);
};

// `make` sets up whatever is needed, and calls its second argument with the operation to time.
void measure(State& state, auto make, Settings settings = {}) {
  settings.pretouch = true;
  Heap heap{settings};
  heap.run([&](Mutator& m) {
    make(m, [&](auto operation) {
      for ([[maybe_unused]] auto iteration : state) operation();
    });
  });
}

// An object of 16 bytes, or an array of the size given; in TLABs of so many KiB, or none (0).
void allocate(State& state) {
  const auto size = static_cast<std::size_t>(state.range(0));
  const Bytes tlab = 1_KiB * state.range(1);
  measure(state,
          [&](Mutator& m, auto time) {
            if (size == 16) return time([&] { DoNotOptimize(m.make<Node>()); });
            time([&] { DoNotOptimize(m.make_uninitialized_array<std::byte>(size - 8)); });
          },
          {.tlab = {.enabled = tlab != Bytes{}, .resize = false, .size = tlab}});
}
BENCHMARK(allocate)
    ->ArgNames({"bytes", "tlab_kib"})
    ->ArgsProduct({{16, 1024}, {0, 2, 16, 256}})
    ->Args({65536, 256})
    ->Args({1 << 20, 256});

// `operation` gets an array of 1024 slots, a young node and an old one.
template <class Element>
void on_array(State& state, bool old_array, auto operation) {
  measure(state, [&](Mutator& m, auto time) {
    const Root old{m, m.make<Node>()};
    Root array{m, m.make_array<Field<Element>>(1024)};
    m.collect();
    if (!old_array) array = m.make_array<Field<Element>>(1024);
    const Root young{m, m.make<Node>()};
    time([&] { operation(m, array, young, old); });
  });
}

#define ON_ARRAY(name, Element, old_array, ...)                                     \
  void name(State& state) {                                                         \
    on_array<Element>(state, old_array,                                             \
                      []([[maybe_unused]] Mutator& m, const auto& array,            \
                         [[maybe_unused]] const Root<Node>& young,                  \
                         [[maybe_unused]] const Root<Node>& old) { __VA_ARGS__; }); \
  }                                                                                 \
  BENCHMARK(name)

ON_ARRAY(load, Node, true, DoNotOptimize(array[0].get()));
ON_ARRAY(load_tagged, Value, true, DoNotOptimize(array[0].get()));
ON_ARRAY(store_in_young, Node, false, array[0] = young);
ON_ARRAY(store_old_in_old, Node, true, array[0] = old);
ON_ARRAY(store_young_in_old, Node, true, array[0] = young);
ON_ARRAY(store_tagged_in_young, Value, false, array[0] = young);
ON_ARRAY(store_immediate_in_old, Value, true, array[0] = Value::integer(1));
ON_ARRAY(compare_and_set, Node, false, array[0].compare_and_set(array[0], young));
ON_ARRAY(copy_16_to_young, Node, false, m.copy(array, 0, array, 512, 16));
ON_ARRAY(copy_512_to_young, Node, false, m.copy(array, 0, array, 512, 512));
ON_ARRAY(copy_512_to_old, Node, true, m.copy(array, 0, array, 512, 512));
ON_ARRAY(copy_512_tagged_to_young, Value, false, m.copy(array, 0, array, 512, 512));
ON_ARRAY(fill_512_in_young, Node, false, m.fill(array, 0, 512, young));
ON_ARRAY(poll, Node, false, m.poll(); DoNotOptimize(array));
ON_ARRAY(root, Node, false, Root held{m, array}; DoNotOptimize(held));
ON_ARRAY(make_global, Node, false, const Global held{m, array});
ON_ARRAY(make_weak, Node, false, const Weak held{m, array});
ON_ARRAY(blocking_scope, Node, false, const Blocking scope{m}; DoNotOptimize(&array));
ON_ARRAY(spawn_and_join_fiber, Node, false, m.spawn([](Mutator&) {}).join(); DoNotOptimize(array));

template <class Handle>
void read_handle(State& state) {
  measure(state, [](Mutator& m, auto time) {
    const Root node{m, m.make<Node>()};
    const Handle handle{m, node};
    time([&] { DoNotOptimize(handle.get(m)); });
  });
}
BENCHMARK(read_handle<Global<Node>>);
BENCHMARK(read_handle<Weak<Node>>);

void attach_and_detach(State& state) {
  Heap heap;
  for ([[maybe_unused]] auto iteration : state) const Attachment attachment{heap};
}
BENCHMARK(attach_and_detach);

void fiber_switch_there_and_back(State& state) {
  measure(state, [](Mutator& m, auto time) {
    bool done = false;
    const Fiber other = m.spawn([&](Mutator& own) {
      while (!done) own.yield();
    });
    time([&] { m.yield(); });
    done = true;
  });
}
BENCHMARK(fiber_switch_there_and_back);

// A young cycle with so many fibers parked, and the median of its pauses.
void young_cycle(State& state) {
  struct Pauses final : Listener {
    void on(const Event& event) override {
      const auto* phase = std::get_if<PhaseEnded>(&event);
      if (phase != nullptr && is_pause(phase->phase)) lengths.push_back(phase->duration.count());
    }
    std::vector<double> lengths;
  } pauses;
  measure(state,
          [&](Mutator& m, auto time) {
            Rendezvous never{m.heap(), SIZE_MAX};
            std::vector<Fiber> fibers(state.range(0));
            for (Fiber& fiber : fibers) {
              fiber = m.spawn([&](Mutator& own) {
                const Root held{own, own.make<Node>()};
                never.arrive_and_wait(own);
              });
            }
            m.yield();
            m.heap().add_listener(pauses);
            time([&] {
              for (int i = 0; i < 4096; ++i)
                DoNotOptimize(m.make_uninitialized_array<std::byte>(1016));
              m.collect(CycleKind::kYoung);
            });
            never.cancel();
          },
          {.nursery_size = 16_MiB});
  std::ranges::sort(pauses.lengths);
  state.counters["median_pause_us"] = 1e6 * pauses.lengths.at(pauses.lengths.size() / 2);
}
BENCHMARK(young_cycle)->ArgName("parked_fibers")->Arg(0)->Arg(20'000)->Iterations(300);

}  // namespace

BENCHMARK_MAIN();
