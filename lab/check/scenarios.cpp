// Each scenario builds some objects, has them collected, and checks what it finds afterwards. The
// verifier watches every collection too, and is usually the first to see a mistake.
//
// One that does not need freeing allocates less than its heap holds.
#include "heapling/lab/check/scenarios.h"

#include <fmt/format.h>
#include <heapling/heapling.h>

#include <algorithm>
#include <array>
#include <random>
#include <string>

namespace heapling::check {
namespace {

struct Node {
  Field<Node> next;
  Field<Any> other;
  std::int64_t value = 0;
  static constexpr auto fields = heapling::fields(&Node::next, &Node::other);
};

struct Box {
  Field<Value> content;
  static constexpr auto fields = heapling::fields(&Box::content);
};

// Over a quarter of its heap, which is too much for most nurseries.
struct Giant {
  explicit Giant(Ref<Node> node) : held(node) {}

  Field<Node> held;
  std::array<std::byte, 1'100'000> padding;
  static constexpr auto fields = heapling::fields(&Giant::held);
};

// Arrays, under names that are short enough for a message.
Ref<RefArray<Node>> node_array(Mutator& m, std::size_t length) {
  static const Type<RefArray<Node>> kType{"NodeArray"};
  return m.make_array_as(kType, length);
}

Ref<ValueArray> value_array(Mutator& m, std::size_t length) {
  static const Type<ValueArray> kType{"ValueArray"};
  return m.make_array_as(kType, length);
}

Ref<ByteArray> byte_array(Mutator& m, std::size_t length, std::byte filling = {}) {
  static const Type<ByteArray> kType{"ByteArray"};
  const Ref<ByteArray> array = m.make_array_as(kType, length);
  std::ranges::fill(*array, filling);
  return array;
}

Ref<Node> node(Mutator& m, std::int64_t value, Ref<Node> next = {}) {
  return m.make<Node>(next, nullptr, value);
}

// Its values are 1, 2, 3 and so on.
Ref<Node> list(Mutator& m, std::int64_t length) {
  Ref<Node> head;
  for (std::int64_t value = length; value > 0; --value) head = node(m, value, head);
  return head;
}

Ref<Node> ring(Mutator& m, std::int64_t length) {
  const Ref<Node> head = list(m, length);
  Ref<Node> last = head;
  while (last->next) last = last->next;
  last->next = head;
  return head;
}

void make_garbage(Mutator& m, Bytes size) {
  for (Bytes made; made < size; made += 256_B) byte_array(m, 248, std::byte{0xDD});
}

Bytes heap_size(Mutator& m) { return m.heap().settings().max_size; }

// A young collection if the collector has one, and then one of the whole heap.
void collect(Mutator& m) {
  m.collect(CycleKind::kYoung);
  m.collect();
}

void expect(bool holds, const char* complaint) {
  if (!holds) throw WrongResult{complaint};
}

void expect_node(Ref<Node> found, std::int64_t value, std::string_view which) {
  if (found && found->value == value) return;
  throw WrongResult{fmt::format("The Node {} should hold {}, but {}.", which, value,
                                found ? fmt::format("holds {}", found->value) : "is gone")};
}

// Returns what comes after so many nodes.
Ref<Node> expect_nodes(Ref<Node> at, std::int64_t length, std::string_view where) {
  for (std::int64_t value = 1; value <= length; ++value, at = at->next) {
    if (at && at->value == value) continue;
    expect_node(at, value, fmt::format("at place {} of the list {}", value, where));
  }
  return at;
}

void expect_list(Ref<Node> head, std::int64_t length, std::string_view where) {
  if (!expect_nodes(head, length, where)) return;
  throw WrongResult{fmt::format("The list {} has more than its {} Nodes.", where, length)};
}

void expect_bytes(Ref<ByteArray> array, std::size_t length, std::byte filling) {
  if (array && array->size() == length &&
      std::ranges::all_of(*array, [&](std::byte it) { return it == filling; })) {
    return;
  }
  throw WrongResult{fmt::format("A ByteArray of {} bytes, all {:#x}, has been lost or overwritten.",
                                length, static_cast<unsigned>(filling))};
}

// Shapes.

void one_object(Mutator& m) {
  const Root only{m, node(m, 42)};
  collect(m);
  expect_node(only, 42, "in the local handle");
}

void linked_list(Mutator& m) {
  Root<Node> head{m};
  for (std::int64_t value = 20; value > 0; --value) {
    list(m, value % 3);  // garbage, so that there are gaps to free or to close
    head = node(m, value, head);
  }
  collect(m);
  expect_list(head, 20, "in the local handle");
}

void sharing(Mutator& m) {
  make_garbage(m, 1_KiB);
  const Root left{m, node(m, 1, node(m, 3))};
  const Root right{m, node(m, 2, left->next)};
  const Root left_again{m, left};
  right->other = left->next;
  collect(m);
  expect_node(left->next, 3, "that two others share");
  expect(left->next == right->next && right->other == right->next,
         "Three slots pointed to one Node, and now they point to different ones.");
  expect(left == left_again, "Two roots pointed to one Node, and now they point to two.");
}

void cycles(Mutator& m) {
  make_garbage(m, 1_KiB);
  const Root alone{m, ring(m, 1)};
  const Root five{m, ring(m, 5)};
  collect(m);
  expect(alone->next == alone, "A Node pointed to itself, and no longer does.");
  expect(expect_nodes(five, 5, "that is a ring") == five, "A ring of 5 Nodes no longer closes.");
}

// Roots.

void globals(Mutator& m) {
  std::vector<Global<Node>> handles;
  for (std::int64_t length = 0; length < 10; ++length) {
    make_garbage(m, 256_B);
    handles.emplace_back(m, list(m, length));
  }
  collect(m);
  for (std::int64_t length = 0; length < 10; ++length) {
    expect_list(handles[length].get(m), length, "in a global handle");
  }
}

void value_stack(Mutator& m) {
  make_garbage(m, 1_KiB);
  ValueStack stack{m, 3};
  stack.set_top(stack.limit());
  stack.begin()[0] = list(m, 3);
  stack.begin()[1] = Value::integer(7);
  stack.begin()[2] = list(m, 4);
  collect(m);
  expect_list(stack.begin()[0].get().reference().as<Node>(), 3, "in slot 0 of the ValueStack");
  expect(stack.begin()[1].get() == Value::integer(7), "The 7 in the ValueStack has changed.");
  expect_list(stack.begin()[2].get().reference().as<Node>(), 4, "in slot 2 of the ValueStack");
}

void parked_fibers(Mutator& m) {
  make_garbage(m, 1_KiB);
  std::vector<Fiber> fibers;
  for (std::int64_t length = 1; length <= 3; ++length) {
    fibers.push_back(m.spawn([length](Mutator& same) {
      const Root own{same, list(same, length)};
      same.yield();
      expect_list(own, length, "of a parked fiber");
    }));
  }
  m.yield();
  collect(m);
  for (Fiber& fiber : fibers) fiber.join();
}

void blocked_thread(Mutator& m) {
  make_garbage(m, 1_KiB);
  const Root own{m, list(m, 5)};
  m.heap().spawn("helper", collect).join();
  expect_list(own, 5, "of the blocked thread");
}

// Kinds of object.

void arrays(Mutator& m) {
  make_garbage(m, 1_KiB);
  const Root no_nodes{m, node_array(m, 0)};
  const Root no_bytes{m, byte_array(m, 0)};
  const Root odd{m, byte_array(m, 13, std::byte{0x13})};
  const Root nodes{m, node_array(m, 50'000)};
  const Root bytes{m, byte_array(m, 300'000, std::byte{0xFF})};
  for (std::int64_t i = 999; i < 50'000; i += 1000) nodes[i] = node(m, i);
  collect(m);
  expect(no_nodes->size() == 0 && no_bytes->size() == 0, "An empty array is no longer empty.");
  expect_bytes(odd, 13, std::byte{0x13});
  expect_bytes(bytes, 300'000, std::byte{0xFF});
  for (std::int64_t i = 999; i < 50'000; i += 1000) expect_node(nodes[i], i, "in the large array");
}

void tagged_values(Mutator& m) {
  make_garbage(m, 1_KiB);
  const Root values{m, value_array(m, 3)};
  values[0] = m.make<Box>(list(m, 3));
  values[1] = Value::number(0.5);
  // A number whose bits are also those of a reference.
  const std::int64_t lookalike = values.object().offset;
  values[2] = Value::integer(lookalike);
  collect(m);
  const Ref<Box> box = values[0].get().reference().as<Box>();
  expect(bool{box}, "Element 0 of the ValueArray is no longer a reference.");
  expect_list(box->content.get().reference().as<Node>(), 3, "in the Box");
  expect(values[1].get() == Value::number(0.5) && values[2].get() == Value::integer(lookalike),
         "A number in the ValueArray has changed.");
}

void weak_handles(Mutator& m) {
  make_garbage(m, 1_KiB);
  const Root head{m, list(m, 2)};
  const Weak first{m, head};
  const Weak second{m, head->next};
  collect(m);
  expect(first.get(m) == head && second.get(m) == head->next,
         "A weak handle no longer points to its Node, which is still alive.");
}

// More than one collection.

void repeated(Mutator& m) {
  const Root head{m, node(m, 1)};
  for (std::int64_t length = 2; length <= 10; ++length) {
    m.collect();
    make_garbage(m, 1_KiB);
    head->next = list(m, length)->next;
    m.collect();
    expect_list(head, length, "that grows between collections");
  }
}

void old_to_young(Mutator& m) {
  const Root old{m, node(m, 0)};
  const Root old_values{m, value_array(m, 1)};
  // A generational collector may take as many collections as this to promote them.
  for (int age = 0; age < 16; ++age) m.collect(CycleKind::kYoung);
  for (std::int64_t length = 1; length <= 3; ++length) {
    old->next = list(m, length);
    old_values[0] = list(m, length + 1);
    m.collect(CycleKind::kYoung);
    make_garbage(m, 1_KiB);
    m.collect(CycleKind::kYoung);
    expect_list(old->next, length, "that was stored in an old Node");
    expect_list(old_values[0].get().reference().as<Node>(), length + 1,
                "that was stored in an old ValueArray");
  }
}

void born_old(Mutator& m) {
  const Root giant{m, m.make<Giant>(list(m, 3))};
  collect(m);
  expect_list(giant->held, 3, "that the Giant's constructor stored");
}

void long_list(Mutator& m) {
  const Root head{m, list(m, 300'000)};
  m.collect();
  expect_list(head, 300'000, "in the local handle");
}

// Freeing.

void garbage_is_freed(Mutator& m) {
  const Root kept{m, list(m, 10)};
  make_garbage(m, heap_size(m) * 4);
  expect_list(kept, 10, "that was kept among the garbage");
}

void weak_cleared(Mutator& m) {
  const Root kept{m, node(m, 1)};
  Root dying{m, node(m, 2)};
  const Weak never_held{m, node(m, 3)};
  const Weak once_held{m, dying};
  collect(m);
  expect(!never_held.get(m), "Nothing ever pointed to a Node, but its weak handle still gives it.");
  dying = nullptr;
  collect(m);
  expect(!once_held.get(m), "A Node survived and then died, but its weak handle still gives it.");
}

void dead_cycles(Mutator& m) {
  Root<Node> newest{m};
  for (Bytes made; made < heap_size(m) * 3; made += 4_KiB) {
    newest = ring(m, 3);
    newest->other = byte_array(m, 4000);
  }
  expect(expect_nodes(newest, 3, "that is a ring") == newest, "The last ring no longer closes.");
}

// Replaces arrays at random, so that the survivors lie scattered over the whole heap.
void mixed_sizes(Mutator& m) {
  constexpr std::size_t kKept = 200;
  std::mt19937 random{1};
  const Root holders{m, node_array(m, kKept)};
  const auto check = [](Ref<Node> holder) {
    if (!holder) return;
    expect_bytes(holder->other.as<ByteArray>(), holder->value,
                 static_cast<std::byte>(holder->value));
  };
  for (Bytes made; made < heap_size(m) * 4;) {
    // The low places are replaced often, and the high ones seldom.
    const std::size_t reach = 1 + (random() % kKept);
    const std::size_t place = random() % reach;
    const std::size_t most = std::size_t{8} << random() % 12;
    const std::size_t length = random() % most;
    check(holders[place]);
    holders[place] = node(m, static_cast<std::int64_t>(length));
    holders[place]->other = byte_array(m, length, static_cast<std::byte>(length));
    made += Bytes{length};
  }
  for (std::size_t place = 0; place < kKept; ++place) check(holders[place]);
}

// Only allocation starts these collections, so they include the collector's partial ones.
void changing_graph(Mutator& m) {
  constexpr std::size_t kKept = 500;
  std::mt19937 random{2};
  const Root nodes{m, node_array(m, kKept)};
  std::vector<std::int64_t> next_values(kKept);  // what each one's `next` should hold
  const auto check = [&](std::size_t place) {
    if (next_values[place] == 0) return;
    expect_node(nodes[place]->next, next_values[place], "that was stored in another's .next");
  };
  for (std::size_t place = 0; place < kKept; ++place) nodes[place] = node(m, -1);
  for (std::int64_t step = 1; step <= 12'000; ++step) {
    const std::size_t from = random() % kKept;
    const std::size_t to = random() % kKept;
    check(from);
    if (step % 2 == 0) {
      nodes[to]->next = nullptr;  // or chains of replaced nodes would stay alive
      nodes[to] = node(m, step);
      next_values[to] = 0;
    }
    nodes[from]->next = step % 3 == 0 ? node(m, step) : nodes[to].get();
    next_values[from] = nodes[from]->next->value;
    make_garbage(m, 1_KiB);
  }
  for (std::size_t place = 0; place < kKept; ++place) check(place);
}

void full_heap(Mutator& m) {
  constexpr Bytes kEach = 1_KiB;  // a Node and its array
  for (const char* when : {"at first", "after all its objects had died"}) {
    Root<Node> head{m};
    std::int64_t count = 0;
    try {
      for (;; ++count) {
        const Ref<ByteArray> array = byte_array(m, 992, std::byte{0x77});
        head = m.make<Node>(head, array, count);
      }
    } catch (const OutOfMemory&) {
      if (kEach * count < heap_size(m) / 4) {
        throw WrongResult{fmt::format("The heap of {} KiB held only {} KiB of live objects {}.",
                                      heap_size(m).count / kEach.count, count, when)};
      }
    }
    for (Ref<Node> at = head; count-- > 0; at = at->next) {
      expect_node(at, count, "in the full heap");
      expect_bytes(at->other.as<ByteArray>(), 992, std::byte{0x77});
    }
  }
}

// Each thread keeps a list of its own, and swaps others through an array that they share.
void threads(Mutator& m) {
  constexpr std::size_t kShared = 8;
  const Global shared{m, node_array(m, kShared)};
  std::vector<Thread> workers;
  for (std::size_t worker = 1; worker <= 4; ++worker) {
    workers.push_back(m.heap().spawn(fmt::format("worker-{}", worker), [&, worker](Mutator& own) {
      const Root slots{own, shared.get(own)};
      const Root kept{own, list(own, 30)};
      for (std::size_t i = 1; i <= 400; ++i) {
        slots[i * worker % kShared] = list(own, 10);
        const Ref<Node> found = slots[(i + worker) % kShared];
        if (found) expect_list(found, 10, "that another thread stored");
        if (i % 100 == 0) own.collect(i == 200 ? CycleKind::kMajor : CycleKind::kYoung);
      }
      expect_list(kept, 30, "that a thread kept to itself");
    }));
  }
  for (Thread& worker : workers) worker.join();
}

Scenario freeing(Scenario scenario) {
  scenario.needs_freeing = true;
  return scenario;
}

}  // namespace

const std::vector<Scenario>& scenarios() {
  constexpr std::string_view kTooLarge =
      "Can allocate() give more than a quarter of the heap in one piece?";
  static const std::vector<Scenario> kAll{
      {"one-object", "one object, in one root", one_object},
      {"list", "a list, with garbage between its nodes", linked_list},
      {"sharing", "several references to one object", sharing},
      {"cycles", "objects that point to each other", cycles,
       "Does the collector notice that it has already been to an object?"},
      {"globals", "roots in global handles", globals},
      {"value-stack", "roots in a ValueStack, between numbers", value_stack},
      {"parked-fibers", "roots of fibers that are not running", parked_fibers},
      {"blocked-thread", "roots of a thread that waits for another", blocked_thread},
      {"arrays", "empty arrays, large ones, and one of 13 bytes", arrays},
      {"tagged-values", "slots that hold a reference or a number", tagged_values},
      {"weak-handles", "weak handles follow objects that live", weak_handles},
      {"repeated", "new objects between many collections", repeated},
      {"old-to-young", "a young object that only an old one points to", old_to_young},
      {"born-old", "a very large object, whose constructor stores a reference", born_old,
       kTooLarge},
      {"long-list", "a list of 300,000 nodes", long_list,
       "If shorter lists pass, the collector probably calls itself for each object, and has "
       "overflowed\nthe stack. Keep the objects that wait to be scanned in a std::vector.",
       32_MiB},
      freeing({"garbage-is-freed", "four times as much garbage as the heap holds", garbage_is_freed,
               "Nearly all of the heap was garbage. Does collect() free it, and does allocate() "
               "use it again?"}),
      freeing({"weak-cleared", "weak handles to dead objects become null", weak_cleared,
               "After a full collection, update_weak() must answer null for every unreachable "
               "object.\nIf you use marks, are they cleared between collections?"}),
      freeing({"dead-cycles", "garbage that points to itself is freed too", dead_cycles,
               "Nearly all of the heap was dead cycles. A full collection must free them."}),
      freeing({"mixed-sizes", "freed memory is reused, for objects of many sizes", mixed_sizes,
               "About a tenth of the heap was alive. Is the memory between live objects used "
               "again,\nand are dead neighbours joined?"}),
      freeing({"changing-graph", "references change while the heap fills again and again",
               changing_graph}),
      freeing({"full-heap", "a full heap throws OutOfMemory, and recovers", full_heap,
               "A quarter of the heap must be usable, and usable again once its objects have "
               "died.\nWhen there is no room, allocate() must "
               "return an empty Range.",
               2_MiB}),
      {"threads", "four threads share objects, in a fixed interleaving", threads, {}, 8_MiB},
      {.name = "real-threads",
       .summary = "the same, on the system's threads",
       .body = threads,
       .heap = 8_MiB,
       .real_threads = true}};
  return kAll;
}

}  // namespace heapling::check
