#include "heapling/runtime/mutator.h"

#include <algorithm>
#include <atomic>
#include <limits>

#include "heapling/runtime/carrier.h"
#include "heapling/runtime/heap.h"
#include "heapling/runtime/heap_parts.h"
#include "heapling/runtime/sampling.h"

namespace heapling {
namespace core {

void MutatorCore::begin_checked_stretch() {
  if (under_construction) fail_check("a constructor must not allocate, poll or block");
  if (in_blocking_scope || current() != this) {
    fail_check("a Mutator was used while blocked, or by a thread that is not its own");
  }
  // Only has to be unique, so relaxed.
  static std::atomic<std::uint64_t> stretches{0};
  stretch = stretches.fetch_add(1, std::memory_order_relaxed) + 1;
}

void MutatorCore::restore_end() {
  const Bytes next_report = reports_all ? Bytes{} : sampling.sampler.next_sample();
  set_end(std::min(next_report, collector.next_check(*this)));
}

}  // namespace core

using core::Header;
using core::Object;

Mutator::State::State(Mutator& mutator, Heap& owner)
    : MutatorCore(*owner.parts().collector, owner.parts().inspector.get()),
      self(mutator),
      heap(owner) {
  reports_all = owner.settings().exact || owner.settings().history;
}

Mutator::Mutator(Heap& heap) : state_(*this, heap) {}
Mutator::~Mutator() = default;

Mutator* Mutator::current() {
  auto* state = static_cast<State*>(core::MutatorState::current());
  return state != nullptr ? &state->self : nullptr;
}

core::SlowAllocation Mutator::allocate_slowly(Header header) {
  const core::Words words = header.words();
  state_.begin_stretch();
  // Some come here only to be checked or to register a type. That must not change a schedule.
  if (Object object; words <= state_.collector.largest_in_tlab() &&
                     header.type() != state_.type_apart &&
                     state_.tlab.try_allocate(words, object)) {
    return {{.object = object, .path = core::Allocation::Path::kSameTlab}};
  }
  if (state_.before_slow_allocation != nullptr) state_.before_slow_allocation();
  heap().parts().mutators.wait_for_listeners(state_);
  core::SlowAllocation allocation{heap().parts().allocator.allocate(state_, header)};
  PoissonSampler& sampler = state_.sampling.sampler;
  if (const Bytes position = state_.tlab.position(); position >= sampler.next_sample()) {
    allocation.sample = sampler.take(core::bytes_in(words), position);
    allocation.interval = sampler.interval().value_or(Bytes{});
  }
  state_.restore_end();
  return allocation;
}

Object Mutator::report(const core::SlowAllocation& allocation) {
  return heap().sampling().report(*this, allocation);
}

Object Mutator::array_slowly(Header type, std::size_t length, std::size_t element_size,
                             bool clear) {
  std::uint64_t size = 0;
  if (__builtin_mul_overflow(length, element_size, &size) || size > Header::kMaxPayload) {
    constexpr std::uint64_t kLargest = std::numeric_limits<std::uint64_t>::max();
    heap().parts().allocator.refuse({length > kLargest / element_size ? kLargest : size});
  }
  const Header header = Header::of(type.type(), type.shape(), size);
  core::SlowAllocation allocation = allocate_slowly(header);
  if (!clear || Bytes{size} <= 256_KiB) {
    allocation.object.initialize(header);
    if (clear) std::memset(allocation.object.payload(), 0, size);
    return report(allocation);
  }
  // Plain data until the last chunk, so that no cycle in between traces what was there before.
  allocation.object.initialize(Header::of(type.type(), core::Shape::kPlain, size));
  const Root<Any> array{*this, Ref<Any>{allocation.object}};
  for_each_chunk({array.object(), 0, size, 1}, false, [&](std::size_t first, std::size_t count) {
    std::memset(array.object().payload() + first, 0, count);
  });
  allocation.object = array.object();
  allocation.object.flip_header_bits(Header::of(0, type.shape(), 0).bits);
  return report(allocation);
}

void Mutator::poll_slowly() {
  // Blocked, it has arrived already.
  if (state_.in_blocking_scope) return;
  heap().parts().mutators.wait_for_listeners(state_);
  heap().parts().mutators.poll(state_);
}

void Mutator::collect(CycleKind kind) {
  state_.begin_stretch();
  core::HeapParts& parts = heap().parts();
  if (!parts.settings.explicit_gc) return;
  if (parts.requests.stepper == state_.stack) {
    throw UsageError{
        "collect() would wait for ever beside a Stepper: call its start() and finish()"};
  }
  parts.mutators.wait_for_listeners(state_);
  const std::uint64_t ticket = parts.statistics.next_cycle();
  if (const std::optional<CycleKind> begun = parts.request(kind)) {
    parts.mutators.await(state_, [&] { return parts.statistics.has_collected(*begun, ticket); });
  }
}

Blocking::Blocking(Mutator& m)
    : mutators_(m.heap().parts().mutators),
      state_(m.state()),
      outermost_(!state_.in_blocking_scope) {
  if (!outermost_) return;
  state_.begin_stretch();
  state_.in_blocking_scope = true;
  mutators_.block(state_);
}

Blocking::~Blocking() {
  if (!outermost_) return;
  mutators_.unblock(state_);
  state_.in_blocking_scope = false;
}

}  // namespace heapling
