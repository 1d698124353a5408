#include "heapling/support/settings/collector_settings.h"

#include <algorithm>
#include <initializer_list>

#include "heapling/support/settings/setting_table.h"

namespace heapling {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) != 0;
}

}  // namespace

bool collector_has(const Settings& settings, std::string_view name) {
  if (settings.is_concurrent()) return true;
  // That leaves serial, and a user's own collector, which may well have a nursery.
  if (name == "nursery") {
    return !is_among(settings.collector.text(),
                     {"none", "semispace", "mark-sweep", "mark-compact", "ref-count"});
  }
  return !find_setting(name).is_tuning &&
         !is_among(name, {"soft-max", "heap-growth", "holes", "spines", "gc-threads", "mode",
                          "heuristics", "wholesale-promotion", "assists", "assist-slice", "break",
                          "fail-copy-at", "fail-copy-every", "degenerate-at", "full-at"});
}

}  // namespace heapling
