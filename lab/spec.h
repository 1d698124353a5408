// spec.h: a mutator described in TOML, as data. docs/experiments.md is the format's manual.
//
// read_spec() refuses whatever could not run, with its file, line and key. So the code that runs a
// Spec tests nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "heapling/lab/simulate/load.h"
#include "heapling/lab/workload.h"

namespace heapling {

// Sizes include the header. Only a flat object can be larger than kLargestNode.
constexpr Bytes kSmallestNode = 16_B;
constexpr Bytes kLargestNode = 16_KiB;

// Of sizes or of lifetimes.
struct Distribution {
  enum class Kind : std::uint8_t { kChoice, kUniform, kExponential, kLognormal };

  Kind kind = Kind::kChoice;
  std::vector<Bytes> choices{};
  Bytes middle{};  // an exponential's mean, a lognormal's median
  double sigma = 0;
  Bytes min{};  // draws are held within these
  Bytes max{};

  // Equally likely values, in whole words: the choices, or 1,024 evenly spaced quantiles.
  std::vector<Bytes> values() const;
};

struct SiteSpec {
  enum class Shape : std::uint8_t { kFlat, kList, kTree };
  // What becomes of a structure: it is dropped, kept for its lifetime, kept until another takes
  // its place in the live set, or kept for ever.
  enum class Fate : std::uint8_t { kDropped, kTimed, kLiveSet, kLeaked };

  std::string name{};
  double share = 1;  // of the bytes, against the other sites of a phase
  Distribution size{};
  Shape shape = Shape::kFlat;
  std::uint32_t objects = 1;  // in one structure
  Fate fate = Fate::kDropped;
  Distribution lifetime{};  // in bytes that the thread allocates meanwhile
  Bytes live{};
  bool oldest_first = false;
  bool shared = false;
  unsigned swaps = 0;
};

struct PhaseSpec {
  std::string kind{};
  std::optional<Load> load{};  // none: flat out
  std::optional<Seconds> time{};
  std::optional<Bytes> bytes{};
  std::vector<std::size_t> sites{};
};

struct GroupSpec {
  std::string name{};
  int line = 0;  // of its heading
  unsigned threads = 1;
  std::uint64_t repeat = 1;
  Bytes request = 64_KiB;
  Seconds compute{};  // after each structure
  std::vector<PhaseSpec> phases{};
};

struct Spec {
  std::string path{};
  std::string summary{};
  std::uint64_t seed = 1;
  Settings settings{};
  std::vector<std::string> chosen_settings{};  // the names in its [heap] table
  std::vector<SiteSpec> sites{};
  std::vector<GroupSpec> groups{};
};

// Throws std::invalid_argument: "a.toml:7: site.sise: there is no such key; did you mean 'size'?"
// A change has a key such as "site.request.size.mean", or "group.server.2.rate" for a second phase.
Spec read_spec(const std::string& path, const std::string& text,
               const std::vector<VariedSetting>& changes = {});

// The mutator that `text` describes, called `name`.
Program spec_program(const std::string& name, const std::string& text);

}  // namespace heapling
