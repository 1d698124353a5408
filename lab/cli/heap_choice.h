// heap_choice.h: a heap's settings, and who chose each of them.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "heapling/lab/catalog.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

struct Setting;

// Who gave a setting its value, the most insistent last.
enum class Origin : std::uint8_t { kDefault, kSpec, kHotSpotFlag, kOption };

struct HeapChoice {
  Settings settings{};
  const NamedPolicy* policy = nullptr;  // in place of settings.heuristics
  CollectorFactory collector{};         // that settings.collector names, once settled
  bool sampling_declined = false;       // by the user, not by default
  std::map<std::string, Origin, std::less<>> origins{};
  std::vector<std::string> typed{};           // the options that made this choice, in order
  std::vector<std::string> deferred_flags{};  // HotSpot's, whose meaning depends on the others
  std::vector<std::string> ignored_flags{};

  // Any setting by name; "heuristics" also takes the name of one of the catalog's policies.
  void set(std::string_view name, std::string_view text, const Catalog& catalog,
           Origin origin = Origin::kOption);
  Origin origin_of(std::string_view name) const;
  // Turns sampling on, if it is not, for an option that needs samples.
  void sample_for(std::string_view option);
  std::string heuristics() const;
  PolicyFactory policy_factory() const;
};

// A setting that has an option of its own name.
struct Shorthand {
  const char* group;
  std::string_view name;
  const char* value;
};

std::span<const Shorthand> shorthands();
// With the names that the catalog adds.
std::string range_of(const Setting& setting, const Catalog& catalog);
// Adds the words that give a setting this value.
void add_option(std::vector<std::string>& words, const Setting& setting, std::string_view text);

}  // namespace heapling
