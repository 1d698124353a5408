#include "heapling/report/terminal/dashboard.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "heapling/report/terminal/table.h"
#include "heapling/report/terminal/trigger_text.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

struct Look {
  char letter;
  const char* name;
  const char* colours;  // of the 256 that terminals have
};

// Where one letter stands for several regions, the latest in this list is shown.
constexpr std::array<Look, 6> kLooks{{{'.', "free", "2"},
                                      {'o', "old", "38;5;231;48;5;25"},
                                      {'e', "eden", "38;5;16;48;5;214"},
                                      {'s', "survivor", "38;5;16;48;5;36"},
                                      {'H', "humongous", "38;5;16;48;5;175"},
                                      {'*', "being evacuated", "38;5;231;48;5;160"}}};

std::size_t look_of(const RegionView& region) {
  if (!region.used) return 0;
  if (region.collecting) return 5;
  if (region.humongous) return 4;
  if (region.old) return 1;
  return region.age == 0 ? 2 : 3;
}

std::string letters(const Look& look, std::size_t count, const Screen& screen) {
  const std::string text(count, look.letter);
  return screen.colour ? fmt::format("\x1b[{}m{}\x1b[0m", look.colours, text) : text;
}

// A collector that stops the world is seen only between its collections.
std::vector<Look> looks_in_use(bool concurrent, bool has_young) {
  if (concurrent) return {kLooks.begin(), kLooks.end()};
  if (has_young) return {kLooks[0], kLooks[1], kLooks[2]};
  return {kLooks[0], {kLooks[1].letter, "objects", kLooks[1].colours}};
}

std::string legend(const std::vector<Look>& looks, const Screen& screen) {
  std::string line;
  std::size_t width = 0;
  for (const Look& look : looks) {
    const std::string words = fmt::format(" {}  ", look.name);
    width += 1 + words.size();
    if (width <= screen.columns) line += letters(look, 1, screen) + words;
  }
  return line;
}

std::string map_line(std::span<const std::size_t> looks, const Screen& screen) {
  std::string line;
  for (auto at = looks.begin(); at != looks.end();) {
    const auto end = std::find_if(at, looks.end(), [&](std::size_t look) { return look != *at; });
    line += letters(kLooks.at(*at), static_cast<std::size_t>(end - at), screen);
    at = end;
  }
  return line;
}

}  // namespace

Dashboard::Dashboard(std::string title, const Settings& resolved)
    : title_{std::move(title)},
      heap_{resolved.max_size},
      first_regions_{first_regions_shown(resolved)},
      region_{resolved.region_size},
      interval_{resolved.schedule ? 1e-3 : 0.1},  // virtual time passes slowly
      concurrent_{resolved.is_concurrent()} {}

void Dashboard::on(const Event& event) {
  const std::scoped_lock guard{mutex_};
  tally_.on(event);
  if (const auto* cycle = std::get_if<CycleStarted>(&event)) {
    last_trigger_ =
        fmt::format("{} cycle {}, {}", name_of(cycle->kind), cycle->cycle, describe(cycle->cause));
  } else if (const auto* survey = std::get_if<RegionsSurveyed>(&event)) {
    has_young_ |= survey->usage.young != Bytes{};
    // One prompted by a phase would show the heap forever in the middle of a cycle.
    if (survey->during || survey->time - survey_.time < interval_) return;
    rate_ = (survey->taken - survey_.taken) / (survey->time - survey_.time);
    survey_ = *survey;
  }
}

std::vector<std::string> Dashboard::figures() const {
  std::map<std::string_view, std::uint64_t> cycles;
  for (const auto& [group, totals] : tally_.groups) cycles[name_of(group)] = totals.count;
  const HeapUsage& usage = survey_.usage;
  const std::string used = has_young_ ? fmt::format("{} young + {} old", rounded_text(usage.young),
                                                    rounded_text(usage.old))
                                      : rounded_text(usage.used());
  return {
      fmt::format("{}, at {}", title_, rounded_text(survey_.time)),
      fmt::format("Heap    {} of {}; allocating {}/s", used, rounded_text(heap_),
                  rounded_text(to_bytes(rate_.value))),
      "Cycles  " + (cycles.empty() ? "none yet" : by_frequency(cycles)),
      fmt::format("Pauses  {}, median {}, longest {}", grouped(tally_.pauses.count()),
                  rounded_text(tally_.pauses.quantile(0.5)), rounded_text(tally_.pauses.longest())),
      "Latest  " + last_trigger_};
}

std::vector<std::string> Dashboard::lines(const Screen& screen) const {
  const std::scoped_lock guard{mutex_};
  std::vector<std::string> lines = figures();
  const std::size_t other_rows = lines.size() + 3;  // the scale, the legend and the cursor's
  const std::size_t room = screen.columns * (std::max(screen.rows, other_rows + 1) - other_rows);
  const std::size_t regions = std::max(first_regions_, survey_.regions.size());
  const std::size_t each = (regions + room - 1) / room;
  lines.push_back(
      fmt::format("Map     {} of {} to a letter", counted(each, "region"), rounded_text(region_)));
  for (std::string& line : lines) line.resize(std::min(line.size(), screen.columns));

  std::vector<std::size_t> looks((regions + each - 1) / each);
  for (std::size_t i = 0; i < survey_.regions.size(); ++i) {
    looks.at(i / each) = std::max(looks.at(i / each), look_of(survey_.regions[i]));
  }
  for (std::size_t at = 0; at < looks.size(); at += screen.columns) {
    const std::size_t count = std::min(screen.columns, looks.size() - at);
    lines.push_back(map_line(std::span{looks}.subspan(at, count), screen));
  }
  lines.push_back(legend(looks_in_use(concurrent_, has_young_), screen));
  lines.resize(std::min(lines.size(), std::max<std::size_t>(screen.rows, 2) - 1));
  return lines;
}

}  // namespace heapling
