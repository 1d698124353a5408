// shuffle_graph.h: the object graph that shuffle's threads share, and what any of them may do to
// it.
//
// A race has no one right outcome, so each part has its own kind of model. A node's payload follows
// from its id. A counter that everyone swaps is bounded by two counts outside the heap. Everything
// else has one writer, who keeps an exact copy (shuffle.cpp), and any number of readers.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <string>

#include "common.h"

namespace samples::shuffling {

using Id = std::uint64_t;  // 0 stands for null

struct Node {
  Id id;
  Field<ByteArray> payload;
  std::uint32_t touches = 0;  // a write that went to an old version would be missed here
  std::array<Field<Node>, 2> links{};
  Field<Value> tag{};
  static constexpr auto fields = heapling::fields(&Node::payload, &Node::links, &Node::tag);
};

struct Count {
  std::uint64_t value;
};

struct Hub {
  Field<RefArray<Node>> table;  // each share writes a stretch of it
  Field<Count> count;
  Field<Value> tagged_count{};  // an immediate when even, and a Count when odd
  Field<RefArray<Node>> humongous{};
  static constexpr auto fields =
      heapling::fields(&Hub::table, &Hub::count, &Hub::tagged_count, &Hub::humongous);
};

inline void expect(bool holds, const char* what) {
  if (!holds)
    throw BrokenHeap{"model", std::string{"The graph differs from its model: "} + what + "\n"};
}

inline std::size_t payload_size(Id id) { return id % 61 == 0 ? 1000 + (id % 3000) : 8 + (id % 90); }

// Checks what never changes, and so holds whoever is writing.
inline Id id_of(Ref<Node> node) {
  if (!node) return 0;
  expect(node.is<Node>(), "a reference to a node leads to something else.");
  const Ref payload = node->payload;
  expect(payload.is<ByteArray>() && payload->size() == payload_size(node->id) &&
             first_word(payload) == node->id,
         "a node has another's payload.");
  return node->id;
}

class Graph {
 public:
  Graph(Heap& heap, const Work& work) : slots_(work.shares * work.size) {
    heap.run(
        [&](Mutator& m) {
          const Root table{m, m.make_array<Field<Node>>(slots_)};
          const Ref count = m.make<Count>();
          hub_.set(m, m.make<Hub>(table, count));
          for (Global<Node>& global : globals_) global.set(m, nullptr);
          for (Weak<Node>& weak : weaks_) weak.set(m, nullptr);
        },
        "set-up");
  }

  Ref<Hub> hub(Mutator& m) const { return hub_.get(m); }

  // Someone's node, by some way and a few links on; or null.
  Ref<Node> find(Mutator& m, Random& random) const {
    Ref<Node> node = start(m, random);
    for (std::uint32_t steps = random.below(3); steps > 0 && id_of(node) != 0; --steps) {
      const std::uint32_t way = random.below(3);
      const Ref next = way < 2 ? node->links[way].get() : node->tag.get().reference().as<Node>();
      if (next) node = next;
    }
    id_of(node);
    return node;
  }

  // What a thread may do without a model of its own.
  void race(Mutator& m, Random& random) {
    switch (random.below(4)) {
      case 0:
        return globals_.at(random.below(kHandles)).set(m, find(m, random));
      case 1:
        return weaks_.at(random.below(kHandles)).set(m, find(m, random));
      case 2:
        return increment(counts_[0], [&] { return swap_count(m); });
      default:
        return increment(counts_[1], [&] { return swap_tagged_count(m); });
    }
  }

 private:
  static constexpr std::size_t kHandles = 4;

  struct Bounds {
    std::atomic<std::uint64_t> begun{0};
    std::atomic<std::uint64_t> done{0};
  };

  Ref<Node> start(Mutator& m, Random& random) const {
    const std::uint32_t way = random.below(8);
    if (way == 0) return globals_.at(random.below(kHandles)).get(m);
    if (way == 1) return weaks_.at(random.below(kHandles)).get(m);
    if (const Ref humongous = hub(m)->humongous; way == 2 && humongous) {
      return humongous[humongous->size() - 1 - random.below(8)];
    }
    return hub(m)->table[random.below(slots_)];
  }

  // `swap` gives the value that it installed, or 0 if it lost the race.
  static void increment(Bounds& bounds, auto swap) {
    const std::uint64_t done_before = bounds.done;
    ++bounds.begun;
    std::uint64_t value = 0;
    while (value == 0) value = swap();
    expect(value > done_before && value <= bounds.begun, "a compare-and-set was lost or doubled.");
    ++bounds.done;
  }

  std::uint64_t swap_count(Mutator& m) const {
    const Root seen{m, hub(m)->count};
    const Ref next = m.make<Count>(seen->value + 1);
    return hub(m)->count.compare_and_set(seen, next) ? next->value : 0;
  }

  std::uint64_t swap_tagged_count(Mutator& m) const {
    const Root seen{m, hub(m)->tagged_count.get()};
    const Ref boxed = seen.get().reference().as<Count>();
    const std::uint64_t value = 1 + (boxed ? boxed->value : seen.get().bits());
    const Value next = boxed ? Value::immediate(value) : Value{m.make<Count>(value)};
    return hub(m)->tagged_count.compare_and_set(seen, next) ? value : 0;
  }

  std::size_t slots_;
  Global<Hub> hub_;
  std::array<Global<Node>, kHandles> globals_;
  std::array<Weak<Node>, kHandles> weaks_;
  std::array<Bounds, 2> counts_;
};

}  // namespace samples::shuffling
