// sampling.h: connects each thread's sampler to the heap's totals.
//
// Invariant "reported whole": an allocation is reported after its constructor has run, so whoever
// hears of it finds a real object.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "heapling/runtime/mutator.h"
#include "heapling/support/scheduler.h"

namespace heapling {

struct TypeEstimate {
  std::string type{};
  std::uint64_t samples = 0;
  double bytes = 0;
  double objects = 0;
};

namespace core {

class Sampling {
 public:
  explicit Sampling(Collector& collector);

  // For a thread that has just attached.
  void attach(MutatorCore& thread) const;
  // In a pause.
  void set_interval(std::optional<Bytes> interval);

  // For every allocation that took the slow path. Returns where the object is afterwards.
  Object report(Mutator& m, const SlowAllocation& allocation);
  std::vector<TypeEstimate> estimates();

 private:
  Collector& gc_;
  std::optional<Bytes> interval_;  // changes only in a pause
  Lock lock_;
  std::map<TypeId, TypeEstimate> by_type_;
};

}  // namespace core
}  // namespace heapling
