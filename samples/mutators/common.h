// common.h: what the benchmark's mutators share. bench/Workloads.java defines them all.
#pragma once

#include <heapling/heapling.h>
#include <heapling/lab/workload.h>

#include <cstdint>
#include <cstring>

namespace samples {

using namespace heapling;  // NOLINT(google-build-using-namespace)

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint32_t below(std::uint64_t bound) {
    state_ = (state_ * 6364136223846793005ULL) + 1442695040888963407ULL;
    return static_cast<std::uint32_t>((state_ >> 32U) * bound >> 32U);
  }
  std::uint64_t state() const { return state_; }

 private:
  std::uint64_t state_;
};

struct Cell {
  Field<Cell> next;
  std::uint32_t value;
  static constexpr auto fields = heapling::fields(&Cell::next);
};

// make() keeps its arguments alive, so the list so far needs no Root.
inline Ref<Cell> list(Mutator& m, std::uint32_t length, std::uint32_t first) {
  Ref<Cell> head;
  for (std::uint32_t i = 0; i < length; ++i) head = m.make<Cell>(head, first + i);
  return head;
}

inline std::uint64_t total(Ref<Cell> cell) {
  std::uint64_t sum = 0;
  for (; cell; cell = cell->next) sum += cell->value;
  return sum;
}

struct Pair {
  Field<Any> left, right;
  static constexpr auto fields = heapling::fields(&Pair::left, &Pair::right);
};

inline std::uint64_t first_word(Ref<ByteArray> bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes->data(), sizeof word);
  return word;
}

inline void set_first_word(Ref<ByteArray> bytes, std::uint64_t word) {
  std::memcpy(bytes->data(), &word, sizeof word);
}

}  // namespace samples
