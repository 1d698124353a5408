// What is at an address, why an object is alive, and the graph of those that are.
#include "heapling/inspect/locator.h"

#include "catch.h"
#include "objects.h"

using namespace heapling;
using namespace heapling::test;

namespace {

using Places = std::set<Place>;
using enum Place;

struct Pair {
  Field<Any> first;
  Field<Value> second;
  static constexpr auto fields = heapling::fields(&Pair::first, &Pair::second);
};

const void* plus(const void* address, std::intptr_t bytes) {
  return reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(address) + bytes);
}

// With no cycle but those that the test asks for.
void stepping(const std::function<void(Heap&, Mutator&, Stepper&)>& body,
              const Settings& settings = verified()) {
  Heap heap{settings};
  heap.run(
      [&](Mutator& m) {
        Stepper steps{m};
        body(heap, m, steps);
      },
      "main");
}

}  // namespace

TEST_CASE("a TLAB's used and free parts meet exactly at its top") {
  stepping(
      [](Heap& heap, Mutator& m, Stepper&) {
        const Root node{m, m.make<Node>()};
        const Location used = heap.locate(plus(&node->next, 3));
        CHECK(used.places == Places{kHeap, kYoung, kUsedTlab, kObject});
        CHECK(used.name == "main");
        CHECK(used.object->offset == 11_B);
        CHECK(used.object->field == ".next");
        CHECK_THAT(used.text(),
                   ContainsSubstring("Node.next at offset 11 of 24 bytes, in the used part "
                                     "of the TLAB of thread main, in young region"));
        CHECK(heap.locate(plus(&*node, 15)).is(kUsedTlab));
        CHECK(heap.locate(plus(&*node, 16)).places == Places{kHeap, kYoung, kFreeTlab, kFreeSpace});

        // The walk to a later thread's object steps over this one's unused tail.
        const void* other = nullptr;
        heap.spawn("other", [&](Mutator& own) { other = &*own.make<Pair>(); }).join();
        CHECK(heap.locate(other).places == Places{kHeap, kYoung, kObject});
        CHECK(heap.locate(other).region == used.region);
        CHECK(heap.locate(plus(used.bounds.data(), std::ssize(used.bounds))).object->type ==
              "Pair");
      },
      {.max_size = 4_MiB, .tlab = {.resize = false, .size = 4_KiB}});
}

TEST_CASE("an object is followed through its evacuation, and into old age") {
  stepping([](Heap& heap, Mutator& m, Stepper& steps) {
    const Root node{m, m.make<Node>()};
    const void* before = &*node;
    steps.start(CycleKind::kYoung);
    steps.run_through(Phase::kFlip);
    const Location original = heap.locate(before);
    CHECK(original.places == Places{kHeap, kYoung, kCollectionSet, kObject});
    CHECK(original.object->forwardee == heap.locate(&*node).object->address);
    CHECK(original.object->size == 24_B);
    CHECK(heap.locate(plus(before, 16)).is(kFiller));
    CHECK(heap.locate(plus(&*node, 16)).is(kFreeSpace));  // the rest of a copy buffer
    steps.finish();
    CHECK(heap.locate(before).places == Places{kHeap, kFreeRegion});
    steps.start(CycleKind::kFull);
    steps.finish();
    CHECK(heap.locate(&*node).places == Places{kHeap, kOld, kObject});
  });
}

TEST_CASE("any part of a humongous array leads to its first region and to the element") {
  stepping([](Heap& heap, Mutator& m, Stepper&) {
    const Root big{m, m.make_array<Field<Node>>(200'000)};
    const Location last = heap.locate(&big[199'999]);
    CHECK(last.places == Places{kHeap, kYoung, kHumongous, kObject});
    CHECK(last.object->field == "[199999]");
    CHECK(last.region == heap.locate(&big[0]).region);
    CHECK(heap.locate(plus(&big[199'999], 4)).is(kFreeSpace));
  });
}

TEST_CASE("handles and stacks are told apart, and free slots from held ones") {
  stepping([](Heap& heap, Mutator& m, Stepper&) {
    const Root local{m, m.make<Node>()};
    const Weak weak{m, local};
    std::optional global{Global{m, local}};
    const void* slot = global->slot();
    CHECK(heap.locate(slot).places == Places{kGlobalHandle});
    global.reset();
    CHECK(heap.locate(slot).places == Places{kGlobalHandle, kFreeSpace});
    CHECK(heap.locate(weak.slot()).places == Places{kWeakHandle});
    CHECK(heap.locate(&local).is(kLocalHandle));
    CHECK(heap.locate(plus(&local, sizeof(local) - 1)).is(kLocalHandle));

    const Location stack = heap.locate(__builtin_frame_address(0));
    CHECK(stack.places == Places{kThreadStack});
    CHECK(stack.name == "main");
    CHECK(heap.locate(stack.bounds.data()).is(kThreadStack));
    CHECK(heap.locate(&stack.bounds.back()).is(kThreadStack));
    CHECK_FALSE(heap.locate(plus(&stack.bounds.back(), 1)).is(kThreadStack));

    const void* frame = nullptr;
    Fiber fiber = m.spawn([&](Mutator& own) {
      frame = __builtin_frame_address(0);
      own.yield();
    });
    m.yield();
    CHECK(heap.locate(frame).description == "the stack of a fiber of thread main");
    fiber.join();
    CHECK(heap.locate(frame).is(kUnknown));
  });
}

TEST_CASE("under a schedule each thread still has a stack of its own") {
  Heap heap{scheduled(1)};
  on_threads(heap, 2, [&](Mutator& m, unsigned) {
    const Location stack = heap.locate(__builtin_frame_address(0));
    CHECK(stack.places == Places{kThreadStack});
    CHECK(stack.name == m.name());
  });
}

TEST_CASE("types, an embedder's code and libraries are known") {
  stepping([](Heap& heap, Mutator& m, Stepper&) {
    CHECK(heap.locate(&m.make<Pair>().type_name()).description == "the descriptor of type Pair");
    CHECK(heap.locate(stdout).is(kLibrary));
    const std::vector<std::byte> bytes(100);
    const std::span code{bytes};
    {
      const CodeRange loop{kInterpreter, "add", code.first(10)};
      const CodeRange references{kCode, "fib", code.subspan(50, 8), kReferences};
      const CodeRange blob{kCode, "fib", code.subspan(10)};
      CHECK(heap.locate(&code[9]).places == Places{kInterpreter});
      CHECK(heap.locate(&code[10]).places == Places{kCode});
      CHECK(heap.locate(&code[57]).description ==
            "the embedded references of code fib, at offset 7");
      CHECK(heap.locate(&code[58]).places == Places{kCode});
    }
    CHECK(heap.locate(&code[9]).is(kUnknown));
    CHECK_THROWS_AS(CodeRange(kOld, "", code), std::invalid_argument);
  });
}

TEST_CASE("no address is read through, in any phase") {
  stepping([](Heap& heap, Mutator& m, Stepper& steps) {
    CHECK(heap.locate(nullptr).text() == "0x0: unknown");
    CHECK(heap.locate(plus(nullptr, -1)).is(kUnknown));
    const Root kept{m, list(m, 5000)};
    make_garbage(m, 200_KiB);
    const void* centre = &*kept;
    Generator random{1, 1};
    for (const CycleKind kind : {CycleKind::kYoung, CycleKind::kMajor}) {
      for (steps.start(kind); steps.step();) {
        for (int i = 0; i < 100; ++i) {
          const auto distance = (std::intptr_t{random.next()} - (1 << 25)) / (1 << (i % 10));
          const Location found = heap.locate(plus(centre, distance));
          if (found.description.find("not parsable") != std::string::npos) FAIL(found.text());
        }
      }
    }
    CHECK(sum(kept) == sum_to(5000));
  });
}

TEST_CASE("why_alive gives a shortest path with field names, in every phase") {
  stepping([](Heap& heap, Mutator& m, Stepper& steps) {
    const Global table{m, m.make_array<Field<Pair>>(4)};
    const Root far{m, list(m, 100)};
    const Ref<Pair> pair = m.make<Pair>();
    Ref<Node> last = far;
    while (last->next) last = last->next;
    pair->second = Value{last};
    table.get(m)[2] = pair;
    const Weak target{m, last};

    steps.start(CycleKind::kMajor);
    do {
      CHECK(heap.why_alive(target.get(m)).text() ==
            "global handle -> Pair[][2] -> Pair.second -> test::Node");
    } while (steps.step());
    table.get(m)[2] = nullptr;
    const RetainingPath longer = heap.why_alive(target.get(m));
    CHECK(longer.steps.size() == 100);
    CHECK(longer.steps[0].via == "local handle of thread main");
    CHECK_THAT(longer.text(), ContainsSubstring("test::Node.next -> (84 more) -> test::Node.next"));
    CHECK(heap.why_alive(m.make<Node>()).text() == "not reachable from any root");
  });
}

TEST_CASE("the graph holds each reachable object once, even while they are being copied") {
  stepping([](Heap& heap, Mutator& m, Stepper& steps) {
    const Root shared{m, list(m, 50)};
    const Root diamond{m, m.make<Pair>(shared, Value{shared})};
    const Weak garbage{m, list(m, 50)};
    steps.start(CycleKind::kYoung);
    do {
      const HeapGraph graph = heap.graph();
      CHECK(graph.nodes.size() == 1 + 51);
      CHECK(graph.edges.size() == 2 + 2 + 49);
      CHECK(graph.names[graph.nodes.back().type] == "test::Node");
      CHECK(graph.names[graph.edges.back().label] == "next");
      CHECK(graph.nodes.back().size == 24_B);
    } while (steps.step());
  });
}

TEST_CASE("the verifier says where the reference and the object are, and what keeps them") {
  Settings settings = verified();
  settings.broken_barrier = Barrier::kRemembered;
  const auto forget_a_slot = [](Heap&, Mutator& m, Stepper& steps) {
    const Root old{m, m.make<Pair>()};
    steps.start(CycleKind::kFull);
    steps.finish();
    const Ref young = m.make<Node>();
    old->first = young;
    steps.start(CycleKind::kYoung);
    steps.finish();
  };
  CHECK_THROWS_WITH(
      stepping(forget_a_slot, settings),
      ContainsSubstring("Pair.first at offset 8 of 24 bytes, in old region") &&
          ContainsSubstring("Node at offset 0 of 24 bytes, in the used part") &&
          ContainsSubstring("local handle of thread main -> Pair.first -> test::Node"));
}
