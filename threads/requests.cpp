#include "heapling/threads/requests.h"

#include <utility>

namespace heapling::core {

void Requests::request(CycleKind kind, const Decision& cause) {
  const std::scoped_lock guard{lock_};
  if (!cause_of(kind) || cause.rule == Rule::kExplicit) cause_of(kind) = cause;
}

bool Requests::has(CycleKind kind) {
  const std::scoped_lock guard{lock_};
  return cause_of(kind).has_value();
}

Decision Requests::take(CycleKind kind) {
  const std::scoped_lock guard{lock_};
  return std::exchange(cause_of(kind), std::nullopt)
      .value_or(Decision{.rule = Rule::kAllocationFailure});
}

void Requests::drop_unless_explicit(CycleKind kind) {
  const std::scoped_lock guard{lock_};
  std::optional<Decision>& cause = cause_of(kind);
  if (cause && cause->rule != Rule::kExplicit) cause.reset();
}

}  // namespace heapling::core
