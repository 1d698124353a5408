// scenarios.h: the small programs with which `heapling check` tries a collector.
#pragma once

#include <stdexcept>
#include <string_view>
#include <vector>

#include "heapling/support/units.h"

namespace heapling {
class Mutator;
}

namespace heapling::check {

// A scenario has looked at its own objects, and one of them is wrong.
class WrongResult : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Scenario {
  std::string_view name;
  std::string_view summary;
  void (*body)(Mutator&);
  std::string_view advice{};  // for a failure that the verifier has not explained
  Bytes heap = 4_MiB;
  bool needs_freeing = false;  // so a collector that never collects is excused
  bool real_threads = false;   // otherwise it runs under a schedule, the same way every time
};

// From the easiest to the hardest.
const std::vector<Scenario>& scenarios();

}  // namespace heapling::check
