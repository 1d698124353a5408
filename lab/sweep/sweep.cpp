#include "heapling/lab/sweep/sweep.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "heapling/lab/cli/conflicts.h"
#include "heapling/report/terminal/sweep_table.h"
#include "heapling/report/terminal/table.h"
#include "heapling/support/settings/setting_table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

constexpr std::uint64_t kMostRuns = 10'000;
constexpr std::string_view kInterval = "sample-interval";

// Everything that can be varied but the program's keys, by its name without dashes.
Options knobs_of(Cell& cell, const Catalog& catalog) {
  Options knobs;
  for (Option& option : experiment_options(cell.experiment, catalog)) {
    if (option.group != "Work") continue;
    option.name.erase(0, 2);
    knobs.push_back(std::move(option));
  }
  knobs.push_back(
      {"", "throttle", "", "", [&cell](const std::string& rate) { cell.throttle = rate; }});
  for (const Setting& setting : setting_table()) {
    knobs.push_back({"", std::string{setting.name}, "", "", [&](const std::string& value) {
                       cell.experiment.heap.set(setting.name, value, catalog);
                     }});
  }
  return knobs;
}

Cell checked_cell(Cell cell, const Catalog& catalog) {
  try {
    const Options knobs = knobs_of(cell, catalog);
    for (const auto& [name, value] : cell.varied) {
      if (is_program_key(name)) {
        cell.experiment.set(name, value, catalog);
      } else {
        std::ranges::find(knobs, name, &Option::name)->take(value);
      }
    }
    cell.experiment.settle(catalog);
    cell.experiment.resolved_settings();
    RecordingOptions::standard(cell.throttle);
  } catch (const std::invalid_argument& error) {
    if (cell.varied.empty()) throw;
    throw std::invalid_argument{fmt::format("with {}: {}", cell_name(cell.varied), error.what())};
  }
  return cell;
}

// As the knob spells it.
std::string knob_named(std::string_view typed, const Catalog& catalog) {
  std::string name = lower_case(typed);
  std::ranges::replace(name, '_', '-');
  name.erase(0, name.find_first_not_of('-'));
  Cell any;
  const Options knobs = knobs_of(any, catalog);
  std::vector<std::string_view> names;
  for (const Option& knob : knobs) names.push_back(knob.name);
  if (std::ranges::count(names, name) != 0) return name;
  throw std::invalid_argument{
      fmt::format("--vary: there is no option or setting '{}'; {}", name, suggestion(name, names))};
}

// Overhead is measured against no sampling, which --exact rules out.
std::vector<Axis> with_baseline(std::vector<Axis> axes, const Settings& settings) {
  if (settings.exact || std::ranges::count(axes, "exact", &Axis::name) != 0) return axes;
  const auto axis = std::ranges::find(axes, kInterval, &Axis::name);
  if (axis == axes.end()) {
    if (!settings.sample_interval) return axes;
    axes.push_back({std::string{kInterval}, {"off", exact_text(*settings.sample_interval)}});
  } else if (std::ranges::count(axis->values, "off") == 0) {
    axis->values.insert(axis->values.begin(), "off");
  }
  return axes;
}

// An option need apply to only some of the cells.
void check_all_apply(const Sweep& sweep, const std::vector<Cell>& cells) {
  std::vector<HeapChoice> heaps;
  bool throttles = false;
  bool samples = false;
  for (const Cell& cell : cells) {
    heaps.push_back(cell.experiment.heap);
    throttles |= cell.throttle != Sweep{}.throttle;
    samples |= cell.experiment.resolved_settings().sample_interval.has_value();
  }
  refuse_idle_options(heaps);
  if (throttles && sweep.timing_only) {
    throw std::invalid_argument{
        "throttle shapes a recording, and --timing-only makes none: leave out one of them"};
  }
  if (throttles && !samples) {
    throw std::invalid_argument{"throttle does nothing with sample-interval=off: give a size"};
  }
}

}  // namespace

void Sweep::add_axis(std::string_view text, const Catalog& catalog) {
  const auto [typed, values] = split_assignment("--vary", text);
  Axis axis{is_program_key(typed) ? typed : knob_named(trimmed(typed), catalog)};
  if (std::ranges::count(axes, axis.name, &Axis::name) != 0) {
    throw std::invalid_argument{
        fmt::format("--vary names {} twice: put all of its values in one list", axis.name)};
  }

  std::istringstream list{values + ','};
  for (std::string piece; std::getline(list, piece, ',');) {
    const std::string value =
        lower_case(trimmed(piece)) == "off" ? "off" : std::string{trimmed(piece)};
    const bool is_thousands = value.size() == 3 && value[0] == '0' && parse_count(value);
    if (value.empty() || is_thousands || std::ranges::count(axis.values, value) != 0) {
      refuse("--vary", text, "different values between commas, and no comma inside a number");
    }
    axis.values.push_back(value);
  }
  axes.push_back(std::move(axis));
}

std::vector<Cell> Sweep::cells(const Catalog& catalog) const {
  const std::vector<Axis> all = with_baseline(axes, base.heap.settings);
  std::uint64_t count = 1;
  for (const Axis& axis : all) {
    count *= axis.values.size();
    if (count * repeats <= kMostRuns) continue;
    throw std::invalid_argument{fmt::format(
        "a sweep has at most {} runs: vary fewer values, or lower --repeat", grouped(kMostRuns))};
  }
  std::vector<Cell> cells;
  for (std::uint64_t number = 0; number < count; ++number) {
    Cell cell{{}, base, throttle};
    std::uint64_t stride = count;
    for (const auto& [name, values] : all) {
      stride /= values.size();
      cell.varied.push_back({name, values[number / stride % values.size()]});
    }
    cells.push_back(checked_cell(std::move(cell), catalog));
  }
  check_all_apply(*this, cells);
  return cells;
}

std::vector<std::string> Sweep::arguments() const {
  std::vector<std::string> words = base.work_arguments();
  words.front() = "sweep";
  // As typed, since what they imply may differ from cell to cell.
  std::ranges::copy(base.heap.typed, std::back_inserter(words));
  for (const auto& [name, values] : axes) {
    words.insert(words.end(), {"--vary", fmt::format("{}={}", name, fmt::join(values, ","))});
  }
  words.insert(words.end(), {"--repeat", std::to_string(repeats)});
  if (throttle != Sweep{}.throttle) words.insert(words.end(), {"--throttle", throttle});
  if (timing_only) words.emplace_back("--timing-only");
  return words;
}

}  // namespace heapling
