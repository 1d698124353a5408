// The files of samples/specs, whose text the build puts in specs.inc.
#include <heapling/lab/spec.h>

#include "mutators.h"

namespace samples {

std::vector<heapling::Program> specs() {
  const std::initializer_list<std::pair<const char*, const char*>> files{
#include "specs.inc"
  };
  std::vector<heapling::Program> programs;
  for (const auto& [name, text] : files) programs.push_back(heapling::spec_program(name, text));
  return programs;
}

}  // namespace samples
