// heapling list: the mutators, the collectors, the heuristics and the settings.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "heapling/lab/cli/collector_choice.h"
#include "heapling/lab/cli/command.h"
#include "heapling/report/terminal/table.h"
#include "heapling/support/settings/setting_table.h"

namespace heapling {
namespace {

std::string titled(std::string_view title, const std::vector<TableRow>& rows) {
  if (rows.empty()) return fmt::format("{}\n  none\n", title);
  return fmt::format("{}\n  {}\n", title, fmt::join(table_lines(rows, "<<"), "\n  "));
}

std::string mutators(const Catalog& catalog) {
  std::vector<TableRow> rows;
  for (const Program& program : catalog.mutators) {
    rows.push_back({program.name, program.summary});
    if (program.paces_itself) continue;
    rows.push_back({"", fmt::format("--size {} ({}), --requests {}", program.size,
                                    program.size_means, program.requests)});
  }
  for (const FileKind& kind : catalog.file_kinds) {
    rows.push_back({"FILE" + kind.extension, kind.summary});
  }
  return titled("Mutators, with their defaults", rows);
}

std::string collectors(const Catalog& catalog) {
  std::vector<TableRow> rows;
  for (const NamedCollector& each : all_collectors(catalog))
    rows.push_back({each.name, each.summary});
  return titled("Collectors, of which concurrent is the default", rows);
}

std::string heuristics(const Catalog& catalog) {
  std::vector<TableRow> rows{
      {"adaptive", "starts a cycle when free memory would last no longer than one takes"},
      {"static", "starts one when free memory falls below a threshold"},
      {"compact", "starts one each time a share of the heap has been allocated"},
      {"aggressive", "collects all the time, and moves all that it can"},
      {"passive", "collects only when allocation fails, with the mutators stopped"}};
  for (const NamedPolicy& policy : catalog.policies) rows.push_back({policy.name, policy.summary});
  return titled("Heuristics of the concurrent collector", rows);
}

std::string settings() {
  std::string text;
  for (const Setting& setting : setting_table()) {
    text += fmt::format("{} = {}\n    {}\n    takes {}{}{}\n", setting.name, setting.print({}),
                        setting.meaning, setting.range,
                        setting.hotspot.empty() ? "" : "; also -XX:", setting.hotspot);
  }
  return text;
}

std::string listing(const std::string& what, const Catalog& catalog) {
  if (what == "mutators") return mutators(catalog);
  if (what == "collectors") return collectors(catalog);
  if (what == "heuristics") return heuristics(catalog);
  if (what == "settings") return settings();
  if (!what.empty()) refuse("list", what, "mutators, collectors, heuristics or settings");
  return fmt::format("{}\n{}\n{}\n`list settings` shows all that --set can change.\n",
                     mutators(catalog), collectors(catalog), heuristics(catalog));
}

}  // namespace

Command list_command(const Catalog& catalog) {
  auto what = std::make_shared<std::string>();
  return {"list",
          "Show the mutators, the collectors, the heuristics or the settings",
          {{"", "[what]", "WORD", "mutators, collectors, heuristics or settings",
            [what](const std::string& text) { *what = text; }}},
          [what, &catalog] {
            print(listing(*what, catalog));
            return ExitStatus::kDone;
          }};
}

}  // namespace heapling
