// main.h: the whole command line, for any mutators and policies.
//
//   int main(int argc, char** argv) {
//     return heapling::main(argc, argv, {.mutators = {lists()}});
//   }
#pragma once

#include <string>
#include <vector>

#include "heapling/heuristics/policy.h"
#include "heapling/lab/workload.h"

namespace heapling {

// A policy of the user's own, which --heuristics NAME selects.
struct NamedPolicy {
  std::string name{};
  std::string summary{};
  PolicyFactory make{};
};

struct Catalog {
  std::vector<Program> mutators{};
  std::vector<NamedPolicy> policies{};
};

// Returns the exit status.
int main(int argc, const char* const* argv, const Catalog& catalog);

}  // namespace heapling
