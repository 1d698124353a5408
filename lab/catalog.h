// catalog.h: the mutators, policies, collectors and kinds of file that a program offers.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "heapling/gc/collectors.h"
#include "heapling/heuristics/policy.h"
#include "heapling/lab/workload.h"

namespace heapling {

// A policy of the user's own, which --heuristics NAME selects.
struct NamedPolicy {
  std::string name{};
  std::string summary{};
  PolicyFactory make{};
};

// A kind of file that describes a mutator, which `run FILE` tells by its extension.
struct FileKind {
  std::string extension{};  // ".toml", in lower case
  std::string summary{};
  // Takes the path as typed, which becomes the program's name, and all that the file holds.
  std::function<Program(const std::string& path, const std::string& text)> read{};
};

struct Catalog {
  std::vector<Program> mutators{};
  std::vector<NamedPolicy> policies{};
  std::vector<FileKind> file_kinds{};
  std::vector<NamedCollector> collectors{};  // beside the built-in ones
};

}  // namespace heapling
