// errors.h: what a heap throws.
#pragma once

#include <new>
#include <stdexcept>
#include <string>

#include "heapling/support/units.h"

namespace heapling {

// The request did not fit, even after a full collection. The heap stays usable.
class OutOfMemory : public std::bad_alloc {
 public:
  OutOfMemory(Bytes requested, Bytes live_size, Bytes heap_limit);
  const char* what() const noexcept override { return message_.what(); }

  Bytes request;
  Bytes live;  // 0 if no collection has measured it
  Bytes limit;

 private:
  std::runtime_error message_;  // unlike a string, it is copied without throwing
};

// The verifier found an invariant broken. Every later safepoint of that heap throws it again.
class BrokenHeap : public std::runtime_error {
 public:
  // `name` must be a literal.
  BrokenHeap(const char* name, const std::string& story)
      : std::runtime_error(story), invariant(name) {}

  const char* invariant;
};

// The program broke a rule of the API, such as by using a Ref after a safepoint.
class UsageError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

namespace core {

// For a mistake that is found where nothing can be thrown.
[[noreturn]] void abort_with(const char* complaint) noexcept;

}  // namespace core
}  // namespace heapling
