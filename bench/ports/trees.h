// trees.h: temporary binary trees beside a long-lived one.
#pragma once

#include "common.h"

namespace ports {

struct Trees : Share {
  Pair* long_lived = nullptr;
  int max_depth = 0;
  int depth = 4;

  static Pair* build(int levels) {
    Pair* pair = make<Pair>(nullptr, nullptr);  // before its children, as in Java
    if (levels == 0) return pair;
    pair->left = build(levels - 1);
    pair->right = build(levels - 1);
    return pair;
  }

  static Word count(const Pair* tree) {
    return tree->left == nullptr ? 1 : 1 + count(tree->left) + count(tree->right_pair());
  }

  void set_up(int size) {
    long_lived = build(size);
    max_depth = size - 1;
  }

  void request() {
    for (int i = 1 << (max_depth - depth); i > 0; --i) {
      Pair* tree = build(depth);
      sum += count(tree);
      release_tree(tree);
    }
    depth = depth + 4 <= max_depth ? depth + 4 : 4;
  }

  void finish() { sum = (sum * 31) + count(long_lived); }
};

}  // namespace ports
