// trees: binary trees of depth 4, 8, ... built and counted beside one that lives throughout.
#include "common.h"
#include "mutators.h"

namespace samples {
namespace {

// Parents come before their children, as with `new Pair(build(), build())` in Java.
inline Ref<Pair> build(Mutator& m, unsigned depth) {
  const Root pair{m, m.make<Pair>()};
  pair->left = depth == 1 ? m.make<Pair>() : build(m, depth - 1);
  pair->right = depth == 1 ? m.make<Pair>() : build(m, depth - 1);
  return pair;
}

inline std::uint64_t count(Ref<Pair> tree) {
  const Ref left = tree->left.as<Pair>();
  if (!left) return 1;
  const std::uint64_t on_the_left = count(left);
  return 1 + on_the_left + count(tree->right.as<Pair>());
}

// Counting allocates nothing, so a big tree would keep a pause waiting for milliseconds. A poll in
// every frame would need a Root in every frame: one for each thousand nodes is enough.
std::uint64_t count_with_polls(Mutator& m, Ref<Pair> top, unsigned depth) {
  if (depth < 10) return count(top);
  const Root tree{m, top};
  m.poll();
  const std::uint64_t on_the_left = count_with_polls(m, tree->left.as<Pair>(), depth - 1);
  return 1 + on_the_left + count_with_polls(m, tree->right.as<Pair>(), depth - 1);
}

class Trees final : public Workload {
 public:
  Trees(Mutator& m, const Share& share)
      : m_(m), size_(static_cast<unsigned>(share.size)), long_lived_(m, build(m, size_)) {}

  void request() override {
    const unsigned deepest = size_ - 1;
    for (unsigned i = 1U << (deepest - depth_); i > 0; --i) {
      sum_ += count_with_polls(m_, build(m_, depth_), depth_);
    }
    depth_ = depth_ + 4 <= deepest ? depth_ + 4 : 4;
  }

  std::uint64_t finish() override { return (sum_ * 31) + count_with_polls(m_, long_lived_, size_); }

 private:
  Mutator& m_;
  unsigned size_;
  Root<Pair> long_lived_;
  unsigned depth_ = 4;
  std::uint64_t sum_ = 0;
};

}  // namespace

Program trees() {
  return program<Trees>({.name = "trees",
                         .summary = "large temporary trees beside a long-lived one",
                         .size_means = "depth of the long-lived tree",
                         .size = 21,
                         .min_size = 5,
                         .max_size = 29,
                         .requests = 80});
}

}  // namespace samples
