#include "heapling/runtime/checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapling/runtime/mutator.h"
#include "heapling/support/errors.h"
#include "heapling/threads/collector.h"

namespace heapling::core {
namespace {

MutatorCore& running_mutator() {
  auto* thread = static_cast<MutatorCore*>(MutatorState::current());
  if (thread == nullptr) fail_check("a thread that is not attached to a heap has used an object");
  if (thread->in_blocking_scope) fail_check("an object was used inside a Blocking scope");
  return *thread;
}

}  // namespace

#ifdef HEAPLING_CHECKED

Stamp Stamp::now() {
  Stamp stamp;
  stamp.stretch_ = running_mutator().stretch;
  return stamp;
}

void Stamp::check() const {
  if (stretch_ == running_mutator().stretch) return;
  fail_check(
      "stale Ref: it was obtained before a call that could have collected (an allocation, a poll, "
      "a blocking scope, a fiber switch), or by another thread. Keep the object in a Root across "
      "such a call, and in a Global to share it");
}

#endif

void check_declared(const void* field) {
  const Object object = running_mutator().under_construction;
  const auto offset =
      reinterpret_cast<std::uintptr_t>(field) - reinterpret_cast<std::uintptr_t>(object.payload());
  if (!object || offset >= object.payload_size()) {
    fail_check("a Field can live only inside a heap object. Elsewhere use a Root or a Global");
  }
  const TypeDescriptor& type = type_of(object.header().type());
  if (std::ranges::count(type.fields, offset, &FieldDescriptor::offset) != 0) return;
  throw UsageError{fmt::format(
      "the Field at offset {} of {} is not in its `fields`, so the collector would not see it",
      offset, type.name)};
}

void check_access(const void* field) {
  if (running_mutator().collector.memory().contains(field)) return;
  fail_check("a Field was used that is not in this thread's heap");
}

void fail_index(std::size_t index, std::size_t size) {
  throw std::out_of_range{fmt::format("index {} is outside an array of {}", index, size)};
}

void fail_check(const char* complaint) { throw UsageError{complaint}; }

}  // namespace heapling::core
