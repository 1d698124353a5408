#include "heapling/lab/cli/collector_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "heapling/lab/cli/refusal.h"
#include "heapling/support/settings/settings.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

// A name must survive a command line, a list in --vary, and the name of a result file.
bool is_word(std::string_view name) {
  return !name.empty() && name.size() <= CollectorName::kLongest && name.front() >= 'a' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

}  // namespace

std::vector<NamedCollector> all_collectors(const Catalog& catalog) {
  std::vector<NamedCollector> all = built_in_collectors();
  for (const NamedCollector& own : catalog.collectors) {
    if (!is_word(own.name)) {
      refuse("a collector's name", own.name,
             fmt::format("up to {} lower-case letters, digits and hyphens, beginning with a letter",
                         CollectorName::kLongest));
    }
    if (std::ranges::count(all, own.name, &NamedCollector::name) != 0) {
      throw std::invalid_argument{
          fmt::format("there is already a collector called '{}': rename yours", own.name)};
    }
    all.push_back(own);
  }
  return all;
}

NamedCollector find_collector(std::string_view name, const Catalog& catalog) {
  const std::vector<NamedCollector> all = all_collectors(catalog);
  std::vector<std::string_view> names;
  for (const NamedCollector& each : all) {
    if (each.name == lower_case(trimmed(name))) return each;
    names.push_back(each.name);
  }
  throw std::invalid_argument{
      fmt::format("there is no collector '{}'; {}", name, suggestion(name, names))};
}

}  // namespace heapling
