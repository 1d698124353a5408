// spike: rests, then allocates faster and faster, again and again. A trigger that trusts the
// average rate starts too late for it. One request is one rest and one ramp.
#include "common.h"
#include "mutators.h"

namespace samples {
namespace {

constexpr Seconds kRest{50e-3};
constexpr Seconds kStep{0.5e-3};
constexpr unsigned kSteps = 100;
constexpr Bytes kPeakStep = 2560_KiB;  // 5 GiB a second
constexpr Bytes kBlock = 1_KiB;

class Spike final : public Workload {
 public:
  // The lists stay live, so that a cycle has work to do.
  Spike(Mutator& m, const Share& share)
      : m_(m), kept_(m, m.make_array<Field<Cell>>(share.size)), random_(share.seed) {
    for (std::size_t slot = 0; slot < share.size; ++slot)
      kept_[slot] = list(m, 64, random_.below(1000));
  }

  void request() override {
    m_.sleep(kRest);
    const Seconds start = m_.heap().now();
    // Equal ramps would fall into step with the cycles, for better or worse.
    const unsigned steps = kSteps * 3 / 4 + random_.below(kSteps / 2);
    for (unsigned step = 1; step <= steps; ++step) {
      for (Bytes left = kPeakStep * step / steps; left > Bytes{}; left = left - kBlock) {
        const Ref block = m_.make_uninitialized_array<std::byte>(kBlock.count - 8);
        set_first_word(block, random_.below(1000));
        sum_ += first_word(block);
      }
      m_.spin_until(start + step * kStep);
    }
  }

  std::uint64_t finish() override {
    for (std::size_t slot = 0; slot < kept_->size(); ++slot) {
      m_.poll();
      sum_ = (sum_ * 31) + total(kept_[slot]);
    }
    return sum_;
  }

 private:
  Mutator& m_;
  Root<RefArray<Cell>> kept_;
  Random random_;
  std::uint64_t sum_ = 0;
};

}  // namespace

Program spike() {
  return program<Spike>({.name = "spike",
                         .summary = "50 ms of rest, then up to 5 GiB a second in about as long",
                         .size_means = "KiB of lists kept",
                         .size = 16'384,
                         .requests = 30});
}

}  // namespace samples
