// trie: a persistent map. Each update copies a path and shares the rest, and a few old versions
// stay alive. Nothing is ever overwritten, and the nearer a node is to the root the sooner it dies.
#include "common.h"
#include "mutators.h"

namespace samples {
namespace {

using Branch = RefArray<Any>;

struct Leaf {
  std::uint64_t value;
};

constexpr unsigned kBits = 4;
constexpr std::size_t kWays = 1U << kBits;
constexpr std::size_t kVersions = 16;

Ref<Any> with(Mutator& m, Ref<Any> node, unsigned levels, std::uint32_t key, std::uint64_t value) {
  if (levels == 0) return m.make<Leaf>(value);
  const Root old{m, node.as<Branch>()};
  const Root fresh{m, m.make_array<Field<Any>>(kWays)};
  if (old) m.copy(old, 0, fresh, 0, kWays);
  fresh[key % kWays] = with(m, fresh[key % kWays], levels - 1, key >> kBits, value);
  return fresh;
}

std::uint64_t find(Ref<Any> node, unsigned levels, std::uint32_t key) {
  for (; node && levels > 0; --levels, key >>= kBits) node = node.as<Branch>()[key % kWays];
  return node ? node.as<Leaf>()->value : 0;
}

class Trie final : public Workload {
 public:
  Trie(Mutator& m, const Share& share)
      : m_(m),
        current_(m),
        versions_(m, m.make_array<Field<Any>>(kVersions)),
        size_(static_cast<std::uint32_t>(share.size)),
        random_(share.seed) {
    while (std::uint64_t{1} << (kBits * levels_) < size_) ++levels_;
    for (std::uint32_t key = 0; key < size_; ++key) current_ = with(m, current_, levels_, key, key);
  }

  void request() override {
    for (int i = 0; i < 50; ++i) {
      const std::uint32_t key = random_.below(size_);
      sum_ += find(versions_[random_.below(kVersions)], levels_, key);
      current_ = with(m_, current_, levels_, key, random_.state());
    }
    versions_[random_.below(kVersions)] = current_;
  }

  std::uint64_t finish() override {
    for (std::uint32_t key = 0; key < size_; ++key, m_.poll()) {
      sum_ = (sum_ * 31) + find(current_, levels_, key);
    }
    return sum_;
  }

 private:
  Mutator& m_;
  Root<Any> current_;
  Root<RefArray<Any>> versions_;
  std::uint32_t size_;
  unsigned levels_ = 1;
  Random random_;
  std::uint64_t sum_ = 0;
};

}  // namespace

Program trie() {
  return program<Trie>({.name = "trie",
                        .summary = "a persistent map: each update copies a path",
                        .size_means = "keys in the map",
                        .size = 1'000'000,
                        .requests = 30'000});
}

}  // namespace samples
