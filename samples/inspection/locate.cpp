// Asks the heap about one address of every kind, and why an object is still alive.
#include <heapling/heapling.h>

#include <array>
#include <iomanip>
#include <iostream>

using namespace heapling;

namespace {

struct Node {
  Field<Node> left, right;
  static constexpr auto fields = heapling::fields(&Node::left, &Node::right);
};

void show(Mutator& m, const char* what, const void* address) {
  std::cout << std::left << std::setw(18) << what << m.heap().locate(address).text() << '\n';
}

const std::byte* beyond(const void* address, Bytes distance) {
  return static_cast<const std::byte*>(address) + distance.count;
}

void show_heap(Mutator& m, Stepper& steps) {
  const Root old{m, m.make<Node>()};
  steps.start(CycleKind::kFull);
  steps.finish();
  show(m, "old object", &old->right);

  const Root young{m, m.make<Node>()};
  const void* before_the_cycle = &*young;
  show(m, "TLAB, used", before_the_cycle);
  show(m, "TLAB, free", beyond(before_the_cycle, 64_B));
  steps.start(CycleKind::kYoung);
  steps.run_through(Phase::kFlip);
  show(m, "moved object", before_the_cycle);
  show(m, "its copy", &*young);
  steps.finish();
  show(m, "after the cycle", before_the_cycle);

  const Root big{m, m.make_array<Field<Node>>(200'000)};
  show(m, "humongous", &big[150'000]);
}

void show_roots(Mutator& m) {
  const Root local{m, m.make<Node>()};
  const Global global{m, local};
  const Weak weak{m, local};
  show(m, "global handle", global.slot());
  show(m, "weak handle", weak.slot());
  show(m, "free handle", beyond(global.slot(), 8_B));
  show(m, "local handle", &local);
  show(m, "thread stack", __builtin_frame_address(0));
  m.spawn([](Mutator& own) { show(own, "fiber stack", __builtin_frame_address(0)); }).join();
}

void show_the_rest(Mutator& m) {
  show(m, "type descriptor", &m.make<Node>().type_name());
  // What a VM would have generated.
  static const std::array<std::byte, 256> kGenerated{};
  const std::span code{kGenerated};
  const CodeRange add{Place::kInterpreter, "add", code.first(64)};
  const CodeRange blob{Place::kCode, "fib", code.subspan(64)};
  const CodeRange body{Place::kCode, "fib", code.subspan(80, 96), Place::kInstructions};
  const CodeRange data{Place::kCode, "fib", code.subspan(176, 48), Place::kData};
  const CodeRange refs{Place::kCode, "fib", code.subspan(224), Place::kReferences};
  show(m, "interpreter", &code[10]);
  for (const std::size_t at : {70, 100, 180, 230}) show(m, "compiled code", &code[at]);
  show(m, "native library", stdout);
  show(m, "null", nullptr);
  show(m, "wild", reinterpret_cast<const void*>(0xDEAD'BEEF'0BAD'F00D));  // NOLINT(*-int-to-ptr)
}

void show_why_alive(Mutator& m) {
  const Global table{m, m.make_array<Field<Node>>(8)};
  const Ref<Node> entry = m.make<Node>(nullptr, m.make<Node>());
  table.get(m)[3] = entry;
  std::cout << "\nwhy alive: " << m.heap().why_alive(entry->right).text() << '\n';
}

}  // namespace

int main() {
  Heap heap{{.max_size = 16_MiB}};
  heap.run(
      [](Mutator& m) {
        Stepper steps{m};  // so that no cycle moves an object between our taking and asking
        show_heap(m, steps);
        show_roots(m);
        show_the_rest(m);
        show_why_alive(m);
      },
      "main");
}
