// heap_options.h: the options that choose a heap, for every command that has one.
//
// Each is a row of support/settings/setting_table.h under another spelling.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "heapling/lab/cli/command.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

// Who gave a setting its value, the most insistent last.
enum class Origin : std::uint8_t { kDefault, kSpec, kHotSpotFlag, kOption };

struct HeapChoice {
  Settings settings{};
  const NamedPolicy* policy = nullptr;  // in place of settings.heuristics
  bool sampling_declined = false;       // by the user, not by default
  std::map<std::string, Origin, std::less<>> origins{};
  std::vector<std::string> typed{};           // the options that made this choice, in order
  std::vector<std::string> deferred_flags{};  // HotSpot's, whose meaning depends on the others
  std::vector<std::string> ignored_flags{};

  // Any setting by name; "heuristics" also takes the name of one of the catalog's policies.
  void set(std::string_view name, std::string_view text, const Catalog& catalog,
           Origin origin = Origin::kOption);
  // Once every option has been taken: works out what they imply. Throws std::invalid_argument if
  // two contradict each other.
  void settle(const Catalog& catalog);
  Origin origin_of(std::string_view name) const;
  // What to give resolve().
  Settings wanted() const;
  // Turns sampling on, if it is not, for an option that needs samples.
  void sample_for(std::string_view option);
  std::string heuristics() const;
  PolicyFactory policy_factory() const;
  // The fewest arguments that make this choice again, starting from `so_far`.
  std::vector<std::string> arguments(Settings so_far = {}) const;
};

// The groups Heap, TLABs, Sampling and Checking, with --set and HotSpot's -X flags.
Options heap_options(HeapChoice& choice, const Catalog& catalog);

}  // namespace heapling
