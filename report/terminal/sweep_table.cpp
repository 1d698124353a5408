#include "heapling/report/terminal/sweep_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <stdexcept>
#include <utility>

#include "heapling/report/terminal/table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

// One figure, over a cell's repeats.
struct Repeats {
  double mean() const { return std::reduce(values.begin(), values.end()) / count(); }
  double count() const { return static_cast<double>(values.size()); }
  // The sample standard deviation, which takes two values.
  std::optional<double> spread() const {
    if (values.size() < 2) return std::nullopt;
    const double middle = mean();
    double squares = 0;
    for (const double value : values) squares += (value - middle) * (value - middle);
    return std::sqrt(squares / (count() - 1));
  }

  std::string unit;
  std::vector<double> values;
};

struct Row {
  std::vector<VariedSetting> varied;
  std::map<std::string_view, std::uint64_t> endings{};
  std::map<std::string, Repeats> figures{};
};

struct Column {
  const char* figure;
  const char* heading;
};

std::vector<Row> rows_of(std::span<const ResultFile> runs) {
  std::vector<Row> rows;
  std::map<std::string, std::size_t> places;
  for (const ResultFile& run : runs) {
    const std::vector<VariedSetting>& varied = run.notes.cell->varied;
    const auto [place, is_new] = places.emplace(cell_name(varied), rows.size());
    Row& row = is_new ? rows.emplace_back(Row{varied}) : rows[place->second];
    ++row.endings[run.ending];
    if (run.ending != "done") continue;
    for (const Figure& figure : run.notes.figures) {
      row.figures[figure.name].unit = figure.unit;
      row.figures[figure.name].values.push_back(figure.value);
    }
  }
  return rows;
}

std::string text_of(const Repeats& figure) {
  const double mean = figure.mean();
  const std::string text = figure_text(mean, figure.unit);
  const std::optional<double> spread = figure.spread();
  if (!spread) return text;
  if (figure.unit == "%") return fmt::format("{} ±{:<5.2f}", text, *spread);
  return fmt::format("{} {:<5}", text,
                     fmt::format("±{:.0f}%", mean == 0 ? 0 : 100 * *spread / mean));
}

// Leaves out the columns that no row has, and is empty if that is all of them.
std::string table_of(const std::vector<Row>& rows, std::vector<Column> columns, bool with_endings) {
  std::erase_if(columns, [&](const Column& column) {
    return std::ranges::none_of(
        rows, [&](const Row& row) { return row.figures.contains(column.figure); });
  });
  if (columns.empty() && !with_endings) return "";
  std::vector<TableRow> lines(1);
  for (const VariedSetting& setting : rows.front().varied) lines[0].push_back(setting.name);
  const std::string alignment =
      std::string(lines[0].size(), '<') + std::string(columns.size(), '>') + '<';
  for (const Column& column : columns) lines[0].push_back(column.heading);
  if (with_endings) lines[0].emplace_back("runs");
  for (const Row& row : rows) {
    TableRow line;
    for (const VariedSetting& setting : row.varied) line.push_back(setting.value);
    bool has_figures = false;
    for (const Column& column : columns) {
      const auto figure = row.figures.find(column.figure);
      has_figures |= figure != row.figures.end();
      line.push_back(figure == row.figures.end() ? "-" : text_of(figure->second));
    }
    if (with_endings) line.push_back(by_frequency(row.endings));
    if (with_endings || has_figures) lines.push_back(std::move(line));
  }
  return fmt::format("{}\n\n", fmt::join(table_lines(lines, alignment), "\n"));
}

std::string csv_heading(const std::string& name, const std::string& unit) {
  const std::map<std::string, std::string> suffixes{
      {"s", "_s"}, {"B", "_bytes"}, {"B/s", "_bytes_per_s"}, {"/s", "_per_s"}, {"%", "_percent"}};
  const auto suffix = suffixes.find(unit);
  return suffix == suffixes.end() || name.ends_with(suffix->second) ? name : name + suffix->second;
}

std::optional<double> throughput_of(const ResultFile& run) {
  const auto figure = std::ranges::find(run.notes.figures, "throughput", &Figure::name);
  if (run.ending != "done" || figure == run.notes.figures.end()) return std::nullopt;
  return figure->value;
}

// Words, such as "off", come before any size, rate or time.
double magnitude_of(std::string_view value) {
  if (value.ends_with("/s")) value.remove_suffix(2);
  if (const std::optional<Bytes> size = parse_size(value)) return as_double(*size);
  return parse_time(value).value_or(Seconds{-1}).count();
}

auto place_of(const ResultFile& run) {
  std::vector<std::pair<double, std::string_view>> values;
  for (const auto& [name, value] : run.notes.cell->varied)
    values.emplace_back(magnitude_of(value), value);
  return std::pair{values, run.notes.cell->repeat};
}

}  // namespace

std::string cell_name(const std::vector<VariedSetting>& varied) {
  std::string text;
  for (const auto& [name, value] : varied) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
  }
  return text;
}

void order_as_one_sweep(std::span<ResultFile> runs) {
  std::ranges::sort(runs, {}, place_of);
  const auto clash = std::ranges::adjacent_find(runs, [](const ResultFile& a, const ResultFile& b) {
    return place_of(a) == place_of(b) ||
           !std::ranges::equal(a.notes.cell->varied, b.notes.cell->varied, {}, &VariedSetting::name,
                               &VariedSetting::name);
  });
  if (clash == runs.end()) return;
  throw std::invalid_argument{fmt::format(
      "'{}' and '{}' are from different sweeps, or from before and after a change. Name only one "
      "sweep's files, or give each sweep its own --results folder",
      clash->name, std::next(clash)->name)};
}

void add_sampling_overhead(std::span<ResultFile> runs) {
  std::map<std::pair<std::string, unsigned>, double> throughputs;
  for (const ResultFile& run : runs) {
    if (const auto throughput = throughput_of(run); throughput && run.notes.cell) {
      throughputs[{cell_name(run.notes.cell->varied), run.notes.cell->repeat}] = *throughput;
    }
  }
  for (ResultFile& run : runs) {
    const auto throughput = throughput_of(run);
    if (!run.notes.cell || throughput.value_or(0) == 0) continue;
    std::vector<VariedSetting> varied = run.notes.cell->varied;
    const auto interval = std::ranges::find(varied, "sample-interval", &VariedSetting::name);
    if (interval == varied.end() || std::exchange(interval->value, "off") == "off") continue;
    const auto off = throughputs.find({cell_name(varied), run.notes.cell->repeat});
    if (off == throughputs.end()) continue;
    run.notes.figures.push_back(
        {"sampling_overhead", "Sampling overhead", "%", 100 * ((off->second / *throughput) - 1)});
  }
}

std::string sweep_table(std::span<const ResultFile> runs) {
  const std::vector<Row> rows = rows_of(runs);
  if (rows.empty()) return "";
  return table_of(rows,
                  {{"throughput", "requests"},
                   {"latency_p99", "99% latency"},
                   {"refills", "refills"},
                   {"waste_percent", "waste"},
                   {"outside", "outside"}},
                  true) +
         table_of(rows,
                  {{"cycles", "cycles"},
                   {"pause_max", "longest pause"},
                   {"collector_time", "collecting"},
                   {"stall_time", "stalled"}},
                  false) +
         table_of(rows,
                  {{"samples", "samples"},
                   {"sampling_overhead", "overhead"},
                   {"poisson_error", "Poisson error"},
                   {"recording_error", "recording error"}},
                  false) +
         "Means of the runs that are done. ± is their standard deviation: in points for a "
         "percentage,\nand otherwise in percent of the mean.\n";
}

std::string sweep_csv(std::span<const ResultFile> runs) {
  const std::vector<Row> rows = rows_of(runs);
  if (rows.empty()) return "";
  std::string csv;
  for (const VariedSetting& setting : rows.front().varied) csv += csv_cell(setting.name) + ',';
  csv += "runs_done,endings";
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const ResultFile& run : runs) {
    for (const Figure& figure : run.notes.figures) {
      if (!seen.insert(figure.name).second) continue;
      names.push_back(figure.name);
      const std::string heading = csv_heading(figure.name, figure.unit);
      csv += fmt::format(",{},{}", csv_cell(heading), csv_cell(heading + "_sd"));
    }
  }
  for (const Row& row : rows) {
    csv += '\n';
    for (const VariedSetting& setting : row.varied) csv += csv_cell(setting.value) + ',';
    csv += fmt::format("{},{}", row.endings.contains("done") ? row.endings.at("done") : 0,
                       csv_cell(by_frequency(row.endings)));
    for (const std::string& name : names) {
      const auto figure = row.figures.find(name);
      const bool found = figure != row.figures.end();
      csv += found ? fmt::format(",{:.10g},", figure->second.mean()) : ",,";
      if (found && figure->second.spread()) csv += fmt::format("{:.4g}", *figure->second.spread());
    }
  }
  return csv + '\n';
}

}  // namespace heapling
