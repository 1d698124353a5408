// C++ mutators that do what the specs in overhead.py describe, so that their speeds can be
// compared. As in a spec, a request allocates 64 KiB and every byte of an object is written.
#include <heapling/heapling.h>
#include <heapling/lab/main.h>

#include <array>

#include "../samples/mutators/common.h"

namespace samples {
namespace {

constexpr std::uint32_t kRequest = 64 * 1024;

// Of `kSize` bytes, with its header.
template <std::size_t kSize>
struct Padded {
  explicit Padded(std::uint32_t stamp) : data{stamp} {}

  Field<Any> next;
  std::array<std::uint32_t, (kSize - 12) / 4> data;
  static constexpr auto fields = heapling::fields(&Padded::next);
};

template <std::size_t kSize>
Ref<Any> padded(Mutator& m, std::uint32_t stamp) {
  return m.make<Padded<kSize>>(stamp);
}

Ref<Pair> tree(Mutator& m, unsigned depth) {
  if (depth == 1) return m.make<Pair>();
  const Root left{m, tree(m, depth - 1)};
  const Ref right = tree(m, depth - 1);
  return m.make<Pair>(left, right);
}

using Table = Root<RefArray<Any>>;

template <std::size_t kSize>
void flat(Mutator& m, Table& /*kept*/, Random& /*random*/) {
  for (std::uint32_t i = 0; i < kRequest / kSize; ++i) padded<kSize>(m, i);
}

void lists(Mutator& m, Table& /*kept*/, Random& /*random*/) {
  for (std::uint32_t i = 0; i < kRequest / (32 * 16); ++i) list(m, 32, i);
}

void trees(Mutator& m, Table& /*kept*/, Random& /*random*/) { tree(m, 12); }

// Each object is let go a request later: a live set of 64 KiB, and a lifetime of as much.
void ring(Mutator& m, Table& kept, Random& /*random*/) {
  for (std::uint32_t i = 0; i < kRequest / 32; ++i) kept[i] = padded<32>(m, i);
}

// Four, two and one in seven, which gives each size a third of the bytes.
void mixed(Mutator& m, Table& /*kept*/, Random& random) {
  for (std::uint32_t i = 0; i < kRequest * 7 / (3 * 64); ++i) {
    const std::uint32_t roll = random.below(7);
    roll < 4 ? padded<16>(m, i) : roll < 6 ? padded<32>(m, i) : padded<64>(m, i);
  }
}

template <auto kServe>
class Twin final : public Workload {
 public:
  Twin(Mutator& m, const Share& share)
      : m_(m), kept_(m, m.make_array<Field<Any>>(kRequest / 32)), random_(share.seed) {}

  void request() override { kServe(m_, kept_, random_); }
  std::uint64_t finish() override { return random_.state(); }

 private:
  Mutator& m_;
  Table kept_;
  Random random_;
};

template <auto kServe>
Program twin(const char* name) {
  return program<Twin<kServe>>({.name = name});
}

}  // namespace
}  // namespace samples

int main(int argc, char** argv) {
  using namespace samples;  // NOLINT(google-build-using-namespace)
  return heapling::main(
      argc, argv,
      {.mutators = {twin<flat<16>>("flat-16"), twin<flat<64>>("flat-64"), twin<lists>("lists"),
                    twin<trees>("trees"), twin<ring>("live"), twin<ring>("lifetime"),
                    twin<mixed>("mixed")}});
}
