// churn: short lists that die almost at once. All that it measures is the allocation fast path.
#include "common.h"
#include "mutators.h"

namespace samples {
namespace {

class Churn final : public Workload {
 public:
  Churn(Mutator& m, const Share& share)
      : m_(m),
        recent_(m, m.make_array<Field<Cell>>(share.size)),
        size_(share.size),
        random_(share.seed) {}

  void request() override {
    for (int i = 0; i < 100; ++i) {
      const std::uint32_t slot = random_.below(size_);
      const Ref fresh = list(m_, 32, slot);
      sum_ += total(recent_[slot]);
      recent_[slot] = fresh;
    }
  }

  std::uint64_t finish() override {
    for (std::size_t slot = 0; slot < size_; ++slot) {
      m_.poll();
      sum_ = (sum_ * 31) + total(recent_[slot]);
    }
    return sum_;
  }

 private:
  Mutator& m_;
  Root<RefArray<Cell>> recent_;
  std::size_t size_;
  Random random_;
  std::uint64_t sum_ = 0;
};

}  // namespace

Program churn() {
  return program<Churn>({.name = "churn",
                         .summary = "short lists that die almost at once",
                         .size_means = "lists kept",
                         .size = 64,
                         .requests = 60'000});
}

}  // namespace samples
