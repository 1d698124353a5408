// Keeps one tree alive while 100 MiB of others pass through a heap of 16 MiB.
#include <heapling/heapling.h>

#include <iostream>

using namespace heapling;

struct Node {
  Field<Node> left, right;  // reading and assigning these run the barriers
  static constexpr auto fields = heapling::fields(&Node::left, &Node::right);
};

Ref<Node> build(Mutator& m, int depth) {
  if (depth == 0) return m.make<Node>();
  const Root left{m, build(m, depth - 1)};  // a Root survives allocation; a Ref does not
  const Ref right = build(m, depth - 1);
  return m.make<Node>(left, right);
}

int count(Ref<Node> tree) { return tree ? 1 + count(tree->left) + count(tree->right) : 0; }

int main() {
  Heap heap{{.max_size = 16_MiB}};
  heap.run([](Mutator& m) {
    const Root kept{m, build(m, 15)};
    for (int i = 0; i < 100; ++i) build(m, 15);
    std::cout << count(kept) << " nodes kept\n";
  });
  std::cout << heap.statistics().pauses << " pauses\n";
}
