#include "heapling/runtime/value_stack.h"

#include <algorithm>

#include "heapling/runtime/mutator.h"

namespace heapling {

// The roots of running code have been scanned, so no worker reads its ranges while they change.
ValueStack::ValueStack(Mutator& m, std::size_t capacity) : owner_(*m.state().stack) {
  grow(capacity);
  place_ = owner_.ranges.insert(owner_.ranges.end(), &range_);
}

ValueStack::~ValueStack() { owner_.ranges.erase(place_); }

void ValueStack::grow(std::size_t capacity) {
  const std::ptrdiff_t used = range_.end - range_.begin;
  slots_.resize(std::max(capacity, slots_.size()));
  range_.begin = reinterpret_cast<std::uint64_t*>(begin());
  range_.end = range_.begin + used;
}

}  // namespace heapling
