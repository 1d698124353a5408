// splay: a splay tree with a payload on each node. It rewrites pointers all the time, and its
// garbage is middle-aged.
#include "common.h"
#include "mutators.h"

namespace samples {
namespace {

struct Node {
  Field<Node> left, right;
  Field<Pair> payload;
  int key = 0;
  static constexpr auto fields = heapling::fields(&Node::left, &Node::right, &Node::payload);
};

Ref<Pair> payload(Mutator& m, int depth, int key) {
  if (depth == 0) {
    const Ref leaf = m.make_array<std::byte>(24);
    set_first_word(leaf, key);
    return m.make<Pair>(nullptr, leaf);
  }
  const Root pair{m, m.make<Pair>()};
  pair->left = payload(m, depth - 1, key);
  pair->right = payload(m, depth - 1, key);
  return pair;
}

std::uint64_t digest(Ref<Pair> pair) {
  if (!pair->left) return first_word(pair->right.as<ByteArray>());
  const std::uint64_t on_the_left = digest(pair->left.as<Pair>());
  return on_the_left + digest(pair->right.as<Pair>());
}

// One step of a splay towards one side: rotates if the key lies two nodes that way, then hangs
// `at` on the tree of those passed. Returns false at the end of the path.
template <Field<Node> Node::* kNear, Field<Node> Node::* kFar>
bool descend(Ref<Node>& at, Ref<Node>& passed, auto lies_beyond) {
  Ref<Node> child = (*at).*kNear;
  if (!child) return false;
  if (lies_beyond(child->key)) {
    (*at).*kNear = (*child).*kFar;
    (*child).*kFar = at;
    at = child;
    child = (*at).*kNear;
    if (!child) return false;
  }
  (*passed).*kNear = at;
  passed = at;
  at = child;
  return true;
}

// Top-down. Returns the new root, which holds the key or its neighbour.
Ref<Node> splay(Ref<Node> header, Ref<Node> at, int key) {
  Ref<Node> less = header;
  Ref<Node> more = header;
  header->left = header->right = nullptr;
  for (bool going = true; going && key != at->key;) {
    going = key < at->key ? descend<&Node::left, &Node::right>(
                                at, more, [&](int other) { return key < other; })
                          : descend<&Node::right, &Node::left>(
                                at, less, [&](int other) { return key > other; });
  }
  less->right = at->left;
  more->left = at->right;
  at->left = header->right;
  at->right = header->left;
  return at;
}

class Splay final : public Workload {
 public:
  Splay(Mutator& m, const Share& share)
      : m_(m), header_(m, m.make<Node>()), root_(m), random_(share.seed) {
    for (std::uint64_t i = 0; i < share.size; ++i) insert();
  }

  void request() override {
    for (int i = 0; i < 20; ++i) {
      insert();
      remove_near(random_key());
    }
  }

  std::uint64_t finish() override {
    for (; root_; m_.poll()) {
      root_ = splay(header_, root_, -1);
      sum_ = (sum_ * 31) + digest(root_->payload);
      root_ = root_->right;
    }
    return sum_;
  }

 private:
  int random_key() { return static_cast<int>(random_.below(1U << 30U)); }

  void insert() {
    int key = 0;
    do {
      key = random_key();
      if (root_) root_ = splay(header_, root_, key);
    } while (root_ && root_->key == key);
    const Ref node = m_.make<Node>(nullptr, nullptr, payload(m_, 4, key), key);
    if (root_ && key < root_->key) {
      node->left = root_->left;
      node->right = root_;
      root_->left = nullptr;
    } else if (root_) {
      node->right = root_->right;
      node->left = root_;
      root_->right = nullptr;
    }
    root_ = node;
  }

  void remove_near(int key) {
    root_ = splay(header_, root_, key);
    sum_ += root_->key;
    const Ref right = root_->right;
    if (root_->left) {
      root_ = splay(header_, root_->left, root_->key);
      root_->right = right;
    } else {
      root_ = right;
    }
  }

  Mutator& m_;
  Root<Node> header_;
  Root<Node> root_;
  Random random_;
  std::uint64_t sum_ = 0;
};

}  // namespace

Program splay() {
  return program<Splay>({.name = "splay",
                         .summary = "a splay tree: heavy pointer mutation and middle-aged garbage",
                         .size_means = "nodes in the tree",
                         .size = 60'000,
                         .max_size = 1U << 25U,
                         .requests = 30'000});
}

}  // namespace samples
