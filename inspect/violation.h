// violation.h: what a verifier throws. The inspector words it for the user, as a BrokenHeap.
#pragma once

#include <string>

#include "heapling/heap/object.h"

namespace heapling::core {

struct Violation {
  const char* invariant = "";
  std::string complaint{};
  Object object{};             // the one in danger, if the heap can still describe it
  const void* slot = nullptr;  // the reference that shows it, likewise
  std::string details{};       // whole lines
};

}  // namespace heapling::core
