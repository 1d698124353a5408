#include "heapling/lab/cli/heap_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "heapling/lab/cli/collector_choice.h"
#include "heapling/lab/cli/refusal.h"
#include "heapling/sampler/poisson.h"
#include "heapling/support/settings/setting_table.h"

namespace heapling {
namespace {

constexpr std::array<Shorthand, 16> kShorthands{{
    {"Heap", "collector", "NAME"},
    {"Heap", "heap", "SIZE"},
    {"Heap", "heap-growth", "PERCENT"},
    {"Heap", "soft-max", "SIZE"},
    {"Heap", "region-size", "SIZE"},
    {"Heap", "pretouch", ""},
    {"Heap", "gc-threads", "N"},
    {"Heap", "mode", "MODE"},
    {"Heap", "heuristics", "NAME"},
    {"TLABs", "tlab-size", "SIZE"},
    {"Sampling", "sample-interval", "SIZE"},
    {"Sampling", "sample-seed", "N"},
    {"Sampling", "exact", ""},
    {"Checking", "verify", ""},
    {"Checking", "schedule", "N"},
    {"Checking", "break", "BARRIER"},
}};

}  // namespace

std::span<const Shorthand> shorthands() { return kShorthands; }

std::string range_of(const Setting& setting, const Catalog& catalog) {
  std::string range = setting.range;
  if (setting.name == "heuristics") {
    for (const NamedPolicy& policy : catalog.policies) range += ", " + policy.name;
  } else if (setting.name == "collector") {
    for (const NamedCollector& own : catalog.collectors) range += ", " + own.name;
  }
  return range;
}

void add_option(std::vector<std::string>& words, const Setting& setting, std::string_view text) {
  const auto* shorthand = std::ranges::find(kShorthands, setting.name, &Shorthand::name);
  // A flag can only turn its setting on.
  if (shorthand == kShorthands.end() || (*shorthand->value == '\0' && text != "true")) {
    words.insert(words.end(), {"--set", fmt::format("{}={}", setting.name, text)});
    return;
  }
  words.push_back(fmt::format("--{}", setting.name));
  if (*shorthand->value != '\0') words.emplace_back(text);
}

void HeapChoice::set(std::string_view name, std::string_view text, const Catalog& catalog,
                     Origin origin) {
  const Setting& setting = find_setting(name);
  origins[std::string{setting.name}] = origin;
  if (origin == Origin::kOption) add_option(typed, setting, text);
  if (setting.name == "heuristics") {
    const auto own = std::ranges::find(catalog.policies, text, &NamedPolicy::name);
    policy = own == catalog.policies.end() ? nullptr : &*own;
    settings.heuristics = Settings{}.heuristics;
    if (policy != nullptr) return;
  }
  if (!setting.parse(settings, text)) refuse(setting.name, text, range_of(setting, catalog));
  if (setting.name == "sample-interval") sampling_declined = !settings.sample_interval;
}

Origin HeapChoice::origin_of(std::string_view name) const {
  const auto found = origins.find(name);
  return found == origins.end() ? Origin::kDefault : found->second;
}

void HeapChoice::sample_for(std::string_view option) {
  if (sampling_declined) refuse("--sample-interval", "off", fmt::format("a size with {}", option));
  settings.sample_interval = settings.sample_interval.value_or(kDefaultSampleInterval);
}

std::string HeapChoice::heuristics() const {
  return policy != nullptr ? policy->name : find_setting("heuristics").print(settings);
}

PolicyFactory HeapChoice::policy_factory() const {
  return policy != nullptr ? policy->make : make_policy;
}

}  // namespace heapling
