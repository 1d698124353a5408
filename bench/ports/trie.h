// trie.h: a persistent map. Its versions share nodes, so it has no port that frees by hand.
#pragma once

#include <array>

#include "common.h"

namespace ports {

struct Trie : Share {
  using Node = std::array<const void*, 16>;  // of Nodes, or on the last level of Words

  Node versions{};
  const void* current = nullptr;
  int keys = 0;
  int height = 1;

  static const void* with(const void* node, int levels, int key, Word value) {
    if (levels == 0) return new (allocate_data(sizeof(Word))) Word{value};
    void* memory = allocate_object(sizeof(Node));
    Node& fresh = node == nullptr ? *new (memory) Node{}
                                  : *new (memory) Node(*static_cast<const Node*>(node));
    fresh[key & 15] = with(fresh[key & 15], levels - 1, key >> 4, value);
    return &fresh;
  }

  Word find(const void* node, int key) const {
    for (int levels = height; node != nullptr && levels > 0; --levels, key >>= 4) {
      node = (*static_cast<const Node*>(node))[key & 15];
    }
    return node == nullptr ? 0 : *static_cast<const Word*>(node);
  }

  void set_up(int size) {
    keys = size;
    while (std::int64_t{1} << (4 * height) < size) ++height;
    for (int key = 0; key < size; ++key) current = with(current, height, key, key);
  }

  void request() {
    for (int i = 0; i < 50; ++i) {
      const int key = below(keys);
      sum += find(versions[below(16)], key);
      current = with(current, height, key, state);
    }
    versions[below(16)] = current;
  }

  void finish() {
    for (int key = 0; key < keys; ++key) sum = (sum * 31) + find(current, key);
  }
};

}  // namespace ports
