// common.h: what the C++ ports share: allocation, the generator, lists and pairs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "memory.h"

namespace ports {

using Word = std::uint64_t;

template <class T, class... Fields>
T* make(Fields... fields) {
  return new (allocate_object(sizeof(T))) T{fields...};
}

template <class T>
std::span<T*> make_table(std::size_t size) {
  const std::span table{static_cast<T**>(allocate_object(size * sizeof(T*))), size};
  std::ranges::fill(table, nullptr);
  return table;
}

inline Word* make_zeroed(std::size_t size) {
  return static_cast<Word*>(std::memset(allocate_data(size), 0, size));
}

struct Share {
  Word state;
  Word sum = 0;

  int below(std::size_t n) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    return static_cast<int>((state >> 32U) * n >> 32U);
  }
};

struct Cell {
  Cell* next;
  int value;
};

inline Cell* make_list(int length, int first) {
  Cell* head = nullptr;
  for (int i = 0; i < length; ++i) head = make<Cell>(head, first + i);
  return head;
}

inline Word total(const Cell* cell) {
  Word sum = 0;
  for (; cell != nullptr; cell = cell->next) sum += cell->value;
  return sum;
}

inline void release_list(Cell* cell) {
  while (kFreesByHand && cell != nullptr) release(std::exchange(cell, cell->next));
}

struct Pair {
  Pair* left;
  void* right;  // a Pair if `left` is one; otherwise bytes or null

  Pair* right_pair() const { return static_cast<Pair*>(right); }
};

inline void release_tree(Pair* tree) {
  if (!kFreesByHand) return;
  if (tree->left != nullptr) {
    release_tree(tree->left);
    release_tree(tree->right_pair());
  } else if (tree->right != nullptr) {
    release(tree->right);
  }
  release(tree);
}

}  // namespace ports
