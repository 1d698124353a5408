// tenure.h: a ring of arrays, each of which survives for one lap.
#pragma once

#include <span>
#include <utility>

#include "common.h"

namespace ports {

struct Tenure : Share {
  std::span<Word*> ring{};
  std::size_t cursor = 0;
  Word serial = 0;

  void set_up(int size) { ring = make_table<Word>(size); }

  void request() {
    for (int i = 0; i < 1000; ++i) {
      auto* bytes = static_cast<Word*>(allocate_data(1000));
      *bytes = ++serial;
      release(std::exchange(ring[cursor], bytes));
      cursor = cursor + 1 < ring.size() ? cursor + 1 : 0;
    }
  }

  void finish() {
    for (const Word* bytes : ring) {
      if (bytes != nullptr) sum = (sum * 31) + *bytes;
    }
  }
};

}  // namespace ports
