#include "heapling/lab/cli/heap_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "heapling/lab/cli/conflicts.h"
#include "heapling/lab/cli/hotspot_flags.h"
#include "heapling/sampler/poisson.h"
#include "heapling/support/settings/setting_table.h"

namespace heapling {
namespace {

// A setting that has an option of its own name.
struct Shorthand {
  const char* group;
  std::string_view name;
  const char* value;
};

constexpr std::array<Shorthand, 14> kShorthands{{
    {"Heap", "heap", "SIZE"},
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

std::string range_of(const Setting& setting, const Catalog& catalog) {
  std::string range = setting.range;
  if (setting.name == "heuristics") {
    for (const NamedPolicy& policy : catalog.policies) range += ", " + policy.name;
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

}  // namespace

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

void HeapChoice::settle(const Catalog& catalog) {
  if (origin_of("tenuring-age") == Origin::kOption &&
      origin_of("adaptive-tenuring") <= Origin::kSpec) {
    settings.tuning.adaptive_tenuring = false;
  }
  apply_deferred_flags(*this, catalog);
  refuse_contradictions(*this);
}

Origin HeapChoice::origin_of(std::string_view name) const {
  const auto found = origins.find(name);
  return found == origins.end() ? Origin::kDefault : found->second;
}

Settings HeapChoice::wanted() const {
  Settings chosen = settings;
  if (is_idle("nursery", *this)) chosen.nursery_size = {};  // which resolve() would refuse
  return chosen;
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

std::vector<std::string> HeapChoice::arguments(Settings so_far) const {
  std::vector<std::string> words;
  for (const Setting& setting : setting_table()) {
    const std::string text = setting.print(settings);
    if (text == setting.print(so_far) || is_idle(setting.name, *this)) continue;
    setting.set(so_far, text);
    add_option(words, setting, text);
  }
  if (policy != nullptr) words.insert(words.end(), {"--heuristics", policy->name});
  return words;
}

Options heap_options(HeapChoice& choice, const Catalog& catalog) {
  Options options;
  for (const Shorthand& shorthand : kShorthands) {
    const Setting& setting = find_setting(shorthand.name);
    std::string help{setting.meaning};
    if (*shorthand.value != '\0') help += fmt::format(" ({})", range_of(setting, catalog));
    options.push_back({shorthand.group, fmt::format("--{}", setting.name), shorthand.value, help,
                       [&](const std::string& text) { choice.set(setting.name, text, catalog); }});
  }
  options.push_back({"Any setting", "--set", "NAME=VALUE", "any of those in `list settings`",
                     [&](std::string_view text) {
                       const auto [name, value] = split_assignment("--set", text);
                       choice.set(name, value, catalog);
                     }});
  options.push_back(
      {"Any setting", "-X", "FLAG",
       "a flag of the java command: -Xmx256m, -XX:-ResizeTLAB, -Xlog:gc, -verbose:gc",
       [&](const std::string& text) { take_hotspot_flag(choice, flag_in(text), catalog); }});
  return options;
}

}  // namespace heapling
