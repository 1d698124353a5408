#include "heapling/lab/cli/heap_options.h"

#include <fmt/format.h>

#include "heapling/lab/cli/collector_choice.h"
#include "heapling/lab/cli/conflicts.h"
#include "heapling/lab/cli/hotspot_flags.h"
#include "heapling/support/settings/collector_settings.h"
#include "heapling/support/settings/setting_table.h"

namespace heapling {

void settle_heap(HeapChoice& choice, const Catalog& catalog) {
  if (choice.origin_of("tenuring-age") == Origin::kOption &&
      choice.origin_of("adaptive-tenuring") <= Origin::kSpec) {
    choice.settings.tuning.adaptive_tenuring = false;
  }
  apply_deferred_flags(choice, catalog);
  choice.collector = find_collector(choice.settings.collector.text(), catalog).make;
  refuse_contradictions(choice);
}

// What the heap cannot use is left out, since resolve() might refuse it.
Settings wanted_settings(const HeapChoice& choice) {
  Settings chosen = choice.settings;
  for (const Setting& setting : setting_table()) {
    if (!collector_has(chosen, setting.name)) setting.set(chosen, setting.print({}));
  }
  if (is_idle("nursery", choice)) chosen.nursery_size = {};
  return chosen;
}

std::vector<std::string> heap_arguments(const HeapChoice& choice, Settings so_far) {
  std::vector<std::string> words;
  for (const Setting& setting : setting_table()) {
    const std::string text = setting.print(choice.settings);
    if (text == setting.print(so_far) || is_idle(setting.name, choice)) continue;
    setting.set(so_far, text);
    add_option(words, setting, text);
  }
  if (choice.policy != nullptr && !is_idle("heuristics", choice)) {
    words.insert(words.end(), {"--heuristics", choice.policy->name});
  }
  return words;
}

Options heap_options(HeapChoice& choice, const Catalog& catalog) {
  Options options;
  for (const Shorthand& shorthand : shorthands()) {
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
