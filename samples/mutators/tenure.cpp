// tenure: a ring of byte arrays. Everything survives for one lap, then dies in order.
#include "common.h"
#include "mutators.h"

namespace samples {
namespace {

class Tenure final : public Workload {
 public:
  Tenure(Mutator& m, const Share& share)
      : m_(m), ring_(m, m.make_array<Field<ByteArray>>(share.size)), size_(share.size) {}

  void request() override {
    for (int i = 0; i < 1000; ++i) {
      const Ref bytes = m_.make_uninitialized_array<std::byte>(1000);
      set_first_word(bytes, ++serial_);
      ring_[cursor_] = bytes;
      cursor_ = cursor_ + 1 < size_ ? cursor_ + 1 : 0;
    }
  }

  std::uint64_t finish() override {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      m_.poll();
      if (const Ref bytes = ring_[i]) sum = (sum * 31) + first_word(bytes);
    }
    return sum;
  }

 private:
  Mutator& m_;
  Root<RefArray<ByteArray>> ring_;
  std::size_t size_;
  std::size_t cursor_ = 0;
  std::uint64_t serial_ = 0;
};

}  // namespace

Program tenure() {
  return program<Tenure>({.name = "tenure",
                          .summary = "everything survives one lap of a ring, then dies in order",
                          .size_means = "arrays in the ring",
                          .size = 100'000,
                          .requests = 10'000});
}

}  // namespace samples
