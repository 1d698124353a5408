#include "heapling/runtime/sampling.h"

#include <algorithm>

#include "heapling/gc/collector.h"

namespace heapling::core {

Sampling::Sampling(Collector& collector)
    : gc_(collector), interval_(collector.settings.sample_interval), lock_(collector.scheduler) {}

void Sampling::attach(MutatorCore& thread) const {
  thread.sampler.emplace(gc_.settings.sample_seed, thread.totals.thread);
  thread.sampler->restart(interval_, {});
}

// The pause has zeroed every `end`, so each thread's next allocation takes the new gap up.
void Sampling::set_interval(std::optional<Bytes> interval) {
  interval_ = interval;
  for (MutatorState* thread : gc_.safepoint.threads()) {
    static_cast<MutatorCore*>(thread)->sampler->restart(interval, thread->tlab.position());
  }
}

Object Sampling::report(Mutator& /*m*/, const SlowAllocation& allocation) {
  if (allocation.sample) {
    const std::scoped_lock guard{lock_};
    TypeEstimate& estimate = by_type_[allocation.object.header().type()];
    ++estimate.samples;
    estimate.bytes += allocation.sample->bytes;
    estimate.objects += allocation.sample->objects;
  }
  return allocation.object;
}

std::vector<TypeEstimate> Sampling::estimates() {
  const std::scoped_lock guard{lock_};
  std::vector<TypeEstimate> largest_first;
  for (const auto& [type, estimate] : by_type_) {
    largest_first.emplace_back(estimate).type = type_of(type).name;
  }
  std::ranges::sort(largest_first, std::greater{}, &TypeEstimate::bytes);
  return largest_first;
}

}  // namespace heapling::core
