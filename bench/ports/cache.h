// cache.h: a table of values of mixed size, replaced at random.
#pragma once

#include <span>
#include <utility>

#include "common.h"

namespace ports {

struct Cache : Share {
  struct Entry {
    Word* value;
    int length;
    int key;

    Word digest() const { return *value + length + key; }
  };

  std::span<Entry*> table{};
  Cell* scratch = nullptr;

  Entry* load(int key) {
    const int length = 16 + below(480);
    Word* value = make_zeroed(length);
    *value = state;
    return make<Entry>(value, length, key);
  }

  void set_up(int size) {
    table = make_table<Entry>(size);
    for (int key = 0; key < size; ++key) table[key] = load(key);
  }

  void request() {
    for (int i = 0; i < 100; ++i) {
      const int key = below(below(table.size()) + 1);
      release_list(std::exchange(scratch, make_list(32, key)));
      sum += total(scratch) + table[key]->digest();
      if (below(4) != 0) continue;
      Entry* replaced = std::exchange(table[key], load(key));
      release(replaced->value);
      release(replaced);
    }
  }

  void finish() {
    for (const Entry* entry : table) sum = (sum * 31) + entry->digest();
  }
};

}  // namespace ports
