// churn.h: short lists that die almost at once.
#pragma once

#include <span>
#include <utility>

#include "common.h"

namespace ports {

struct Churn : Share {
  std::span<Cell*> recent{};

  void set_up(int size) { recent = make_table<Cell>(size); }

  void request() {
    for (int i = 0; i < 100; ++i) {
      const int slot = below(recent.size());
      Cell* list = make_list(32, slot);
      sum += total(recent[slot]);
      release_list(std::exchange(recent[slot], list));
    }
  }

  void finish() {
    for (const Cell* list : recent) sum = (sum * 31) + total(list);
  }
};

}  // namespace ports
