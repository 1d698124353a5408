#include "heapling/lab/cli/conflicts.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "heapling/lab/cli/command.h"
#include "heapling/support/settings/collector_settings.h"
#include "heapling/support/settings/setting_table.h"

namespace heapling {
namespace {

using Names = std::vector<std::string_view>;
using Condition = bool (*)(const HeapChoice&);

// When the setting `cause` meets the condition, the others do not take effect.
struct Conflict {
  std::string_view cause;
  Condition holds;
  Names others;
};

bool is_passive(const HeapChoice& c) { return c.settings.heuristics == Heuristics::kPassive; }
bool is_broken(const HeapChoice& c) { return c.settings.broken_barrier != Barrier::kNone; }
// A policy of the user's own may read any constant.
template <Heuristics kind>
bool is_not(const HeapChoice& c) {
  return c.policy == nullptr && c.settings.heuristics != kind;
}

// The others are overridden, if they have their default values.
const std::vector<Conflict>& contradictions() {
  static const std::vector<Conflict> kTable{
      {"heuristics", is_passive, {"mode"}},
      {"break", is_broken, {"verify", "schedule"}},
      {"history", [](const HeapChoice& c) { return c.settings.history; }, {"schedule"}},
  };
  return kTable;
}

const std::vector<Conflict>& causes_of_idleness() {
  static const Names kYoung{"nursery",
                            "wholesale-promotion",
                            "guaranteed-young-interval",
                            "adaptive-tenuring",
                            "tenuring-age",
                            "min-tenuring-age",
                            "max-tenuring-age",
                            "tenuring-mortality",
                            "tenuring-cohort",
                            "holes",
                            "spines"};
  static const std::vector<Conflict> kTable{
      {"heuristics", is_passive, kYoung},
      {"heuristics", is_passive, {"heap-growth"}},
      {"mode", [](const HeapChoice& c) { return c.settings.mode == Mode::kSingle; }, kYoung},
      {"adaptive-tenuring",
       [](const HeapChoice& c) { return c.settings.tuning.adaptive_tenuring; },
       {"tenuring-age"}},
      {"adaptive-tenuring",
       [](const HeapChoice& c) { return !c.settings.tuning.adaptive_tenuring; },
       {"min-tenuring-age", "max-tenuring-age", "tenuring-mortality", "tenuring-cohort"}},
      {"heuristics",
       is_not<Heuristics::kAdaptive>,
       {"init-free-threshold", "spike-rules", "ignore-garbage-threshold"}},
      {"heuristics", is_not<Heuristics::kCompact>, {"allocation-threshold"}},
      {"tlab-size",
       [](const HeapChoice& c) { return !c.settings.tlab.enabled; },
       {"resize-tlab", "tlab-start-size", "min-tlab-size", "tlab-waste-target",
        "tlab-refill-waste-fraction", "tlab-waste-increment", "tlab-allocation-weight"}},
      {"pretouch", [](const HeapChoice& c) { return c.settings.pretouch; }, {"uncommit-delay"}},
      {"degenerated-cycles",
       [](const HeapChoice& c) { return !c.settings.tuning.degenerated_cycles; },
       {"full-gc-threshold"}},
  };
  return kTable;
}

// The other setting's name, or else empty.
std::string_view cause_of_idleness(std::string_view name, const HeapChoice& choice) {
  if (!collector_has(choice.settings, name)) return "collector";
  for (const auto& [cause, holds, others] : causes_of_idleness()) {
    if (std::ranges::count(others, name) != 0 && holds(choice) &&
        collector_has(choice.settings, cause))
      return cause;
  }
  return {};
}

bool is_default(std::string_view name, const HeapChoice& choice) {
  const Setting& setting = find_setting(name);
  return setting.print(choice.settings) == setting.print({});
}

// It is harmless to spell a default out, unless the collector has no such thing.
bool asks_for_something(std::string_view name, const HeapChoice& choice) {
  return choice.origin_of(name) > Origin::kSpec &&
         (!is_default(name, choice) || !collector_has(choice.settings, name));
}

std::string described(std::string_view name, const HeapChoice& choice) {
  return fmt::format(
      "{}{}={}", choice.origin_of(name) == Origin::kSpec ? "the spec's " : "", name,
      name == "heuristics" ? choice.heuristics() : find_setting(name).print(choice.settings));
}

void refuse_if_idle(std::string_view name, std::span<const HeapChoice> choices) {
  if (!std::ranges::all_of(choices, [&](const HeapChoice& c) { return is_idle(name, c); })) return;
  const auto choice = std::ranges::find_if(
      choices, [&](const HeapChoice& c) { return asks_for_something(name, c); });
  if (choice == choices.end()) return;
  const std::string_view cause = cause_of_idleness(name, *choice);
  const std::string fault =
      fmt::format("{} does nothing with {}", described(name, *choice), described(cause, *choice));
  const bool by_default =
      choice->origin_of(cause) == Origin::kDefault && is_default(cause, *choice);
  if (by_default || choice->origin_of(name) == Origin::kHotSpotFlag) return complain(fault);
  throw std::invalid_argument{fmt::format("{}: leave it out, or change {}", fault, cause)};
}

}  // namespace

bool is_idle(std::string_view name, const HeapChoice& choice) {
  return !cause_of_idleness(name, choice).empty();
}

bool has_idle_option(const HeapChoice& choice) {
  return std::ranges::any_of(choice.origins, [&](const auto& given) {
    return given.second == Origin::kOption && is_idle(given.first, choice) &&
           !is_default(given.first, choice);
  });
}

void refuse_contradictions(const HeapChoice& choice) {
  for (const auto& [cause, holds, others] : contradictions()) {
    if (!collector_has(choice.settings, cause)) continue;
    for (const std::string_view other : others) {
      const Origin first = choice.origin_of(cause);
      const Origin second = choice.origin_of(other);
      const bool chosen =
          std::min(first, second) >= Origin::kSpec && std::max(first, second) > Origin::kSpec;
      if (!chosen || !holds(choice) || !is_default(other, choice)) continue;
      throw std::invalid_argument{fmt::format("{} contradicts {}: change {} or {}",
                                              described(cause, choice), described(other, choice),
                                              cause, other)};
    }
  }
}

void refuse_idle_options(std::span<const HeapChoice> choices) {
  for (const Setting& setting : setting_table()) refuse_if_idle(setting.name, choices);
}

}  // namespace heapling
