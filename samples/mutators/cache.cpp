// cache: values of mixed size, replaced at random. It fragments the old generation, and stores
// young objects in an old table.
#include "common.h"
#include "mutators.h"

namespace samples {
namespace {

struct Entry {
  Field<ByteArray> value;
  std::uint32_t key;
  static constexpr auto fields = heapling::fields(&Entry::value);
};

std::uint64_t digest(Ref<Entry> entry) {
  const Ref value = entry->value;
  return first_word(value) + value->size() + entry->key;
}

class Cache final : public Workload {
 public:
  Cache(Mutator& m, const Share& share)
      : m_(m),
        table_(m, m.make_array<Field<Entry>>(share.size)),
        scratch_(m),
        size_(static_cast<std::uint32_t>(share.size)),
        random_(share.seed) {
    for (std::uint32_t key = 0; key < size_; ++key) table_[key] = load(key);
  }

  void request() override {
    for (int i = 0; i < 100; ++i) {
      const std::uint32_t key = random_.below(random_.below(size_) + 1);
      scratch_ = list(m_, 32, key);
      sum_ += total(scratch_);
      sum_ += digest(table_[key]);
      // C++ evaluates the right side first, so the table is found after load() may have moved it.
      if (random_.below(4) == 0) table_[key] = load(key);
    }
  }

  std::uint64_t finish() override {
    for (std::uint32_t key = 0; key < size_; ++key) {
      m_.poll();
      sum_ = (sum_ * 31) + digest(table_[key]);
    }
    return sum_;
  }

 private:
  Ref<Entry> load(std::uint32_t key) {
    const Ref value = m_.make_array<std::byte>(16 + random_.below(480));
    set_first_word(value, random_.state());
    return m_.make<Entry>(value, key);
  }

  Mutator& m_;
  Root<RefArray<Entry>> table_;
  Root<Cell> scratch_;
  std::uint32_t size_;
  Random random_;
  std::uint64_t sum_ = 0;
};

}  // namespace

Program cache() {
  return program<Cache>({.name = "cache",
                         .summary = "a table of values of mixed size, replaced at random",
                         .size_means = "entries in the table",
                         .size = 400'000,
                         .requests = 30'000});
}

}  // namespace samples
