// heapling sweep: every cell's repeats, then the table, the CSV file and the report.
#include <fmt/format.h>

#include <cerrno>
#include <chrono>
#include <iostream>
#include <map>
#include <stdexcept>

#include "heapling/lab/cli/hotspot_flags.h"
#include "heapling/lab/cli/interrupt.h"
#include "heapling/lab/cli/shell.h"
#include "heapling/lab/sweep/sweep_runner.h"
#include "heapling/report/files/output_file.h"
#include "heapling/report/page/report_page.h"
#include "heapling/report/terminal/sweep_table.h"
#include "heapling/report/terminal/table.h"

namespace heapling {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

struct SweepRequest {
  Sweep sweep;
  std::optional<fs::path> folder;
  std::optional<fs::path> csv;
  std::optional<fs::path> report;
  std::optional<std::string> cell;
  bool print_commands = false;
};

struct Run {
  const Cell& cell;
  unsigned repeat;
  fs::path path;
  bool has_result = false;
  bool died = false;
};

void print_commands(const Sweep& sweep, std::size_t cells, const fs::path& folder) {
  std::vector<std::string> words = sweep.arguments();
  words.insert(words.end(), {"--results", folder});
  const std::string command = shell_command(words, program_invocation_name);
  if (command.find('\n') != std::string::npos) {
    throw std::invalid_argument{"--print-commands gives a line to each: rename what has a newline"};
  }
  std::string lines;
  for (std::size_t i = 1; i <= cells; ++i) lines += fmt::format("{} --cell {}\n", command, i);
  print(lines);
  complain(fmt::format("once they have run, {}/*.json makes the report",
                       shell_command({"report", folder}, program_invocation_name)));
}

std::string time_left(Seconds spent, std::size_t done, std::size_t all) {
  if (done == 0) return "";
  const auto left =
      static_cast<std::uint64_t>(spent.count() * as_double({all - done}) / as_double({done})) + 1;
  if (left < 90) return fmt::format(", about {} s left", left);
  return fmt::format(", about {} min left", (left + 30) / 60);
}

// A repeat of every cell before the next of any, so that a drift in the machine's speed is spread
// over all of them.
void run_missing(std::vector<Run>& runs, const SweepRunner& runner) {
  std::vector<Run*> missing;
  for (Run& run : runs) {
    run.has_result = runner.has_result(run.cell, run.repeat);
    if (run.has_result) continue;
    missing.push_back(&run);
    if (fs::exists(run.path)) {
      complain(
          fmt::format("{} is damaged, or is another run's: doing it again", run.path.string()));
    }
  }
  std::ranges::stable_sort(missing, {}, &Run::repeat);
  const std::size_t kept = runs.size() - missing.size();
  if (kept != 0) {
    complain(fmt::format("{} of {} already in {}; remove it to measure afresh", grouped(kept),
                         counted(runs.size(), "run"), runner.folder().string()));
  }
  const Clock::time_point start = Clock::now();
  for (std::size_t i = 0; i < missing.size() && !interrupted(); ++i) {
    Run& run = *missing[i];
    const std::string name = cell_name(run.cell.varied);
    std::cerr << fmt::format("[{}/{}] {}{}repeat {}{}\n", kept + i + 1, runs.size(), name,
                             name.empty() ? "" : ", ", run.repeat,
                             time_left(Clock::now() - start, i, missing.size()));
    const std::optional<std::string> death = runner.run(run.cell, run.repeat);
    if (death) complain("that run left no result: " + *death);
    run.died = death.has_value();
    run.has_result = runner.has_result(run.cell, run.repeat);
  }
}

// With a stand-in, which has no summary, for each run that died.
std::vector<ResultFile> results_of(const std::vector<Run>& runs, const Sweep& sweep) {
  std::vector<ResultFile> results;
  const std::string command = shell_command(sweep.arguments());
  for (const Run& run : runs) {
    if (!run.died && !run.has_result) continue;
    ResultFile& result =
        results.emplace_back(run.died ? ResultFile{.ending = "died"} : read_result_file(run.path));
    result.notes.cell = {run.cell.varied, run.repeat, command};
    if (runs.size() > 1) std::string{}.swap(result.detail);  // a sweep's page has no timelines
  }
  add_sampling_overhead(results);
  return results;
}

// Running out of memory is a finding, and anything else that ends a run early is a failure.
ExitStatus explain_endings(const std::vector<ResultFile>& results) {
  ExitStatus status = ExitStatus::kDone;
  std::map<std::string, const ResultFile*> firsts;
  for (const ResultFile& result : results) {
    if (result.ending != "done" && result.ending != "out-of-memory") status = ExitStatus::kFailed;
    if (!result.failure.empty() && firsts.emplace(result.ending, &result).second) {
      complain(fmt::format("with {}: {}", cell_name(result.notes.cell->varied), result.failure));
    }
  }
  return status;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) return;
  throw OutputError{fmt::format("cannot keep results in '{}': {}. Name a folder with --results",
                                folder.string(), error.message())};
}

// Only cells that sample measure a recording.
void sample_for_throttle(Sweep& sweep) {
  const auto varies = [&](std::string_view name) {
    return std::ranges::count(sweep.axes, name, &Axis::name) != 0;
  };
  if ((sweep.throttle != Sweep{}.throttle || varies("throttle")) && !varies("sample-interval")) {
    sweep.base.heap.sample_for("--throttle");
  }
}

ExitStatus execute(SweepRequest& request, const Catalog& catalog) {
  if (request.print_commands && (request.csv || request.report || request.cell)) {
    throw std::invalid_argument{
        "--print-commands runs nothing: leave out --csv, --report and --cell"};
  }
  Sweep& sweep = request.sweep;
  sample_for_throttle(sweep);
  std::vector<Cell> cells = sweep.cells(catalog);
  name_ignored_flags(cells.front().experiment.heap);
  const SweepRunner runner{sweep, request.folder};
  if (request.print_commands) {
    print_commands(sweep, cells.size(), runner.folder());
    return ExitStatus::kDone;
  }
  if (request.cell) cells = {cells[count_within("--cell", *request.cell, 1, cells.size()) - 1]};
  if (request.csv && request.report) {
    check_distinct({{"--csv", *request.csv}, {"--report", *request.report}});
  }

  const InterruptScope interrupts;
  std::optional<OutputFile> csv;
  std::optional<OutputFile> page;
  if (request.csv) csv.emplace(*request.csv);
  if (request.report) page.emplace(*request.report);
  make_folder(runner.folder());
  std::vector<Run> runs;
  for (const Cell& cell : cells) {
    for (unsigned repeat = 1; repeat <= sweep.repeats; ++repeat) {
      runs.push_back({cell, repeat, runner.path_of(cell, repeat)});
    }
  }
  run_missing(runs, runner);

  std::vector<ResultFile> results = results_of(runs, sweep);
  const ExitStatus status = explain_endings(results);
  if (csv && !results.empty()) {
    csv->stream() << sweep_csv(results);
    csv->commit();
  }
  const std::string table = sweep_table(results);
  std::erase_if(results, [](const ResultFile& result) { return result.summary.empty(); });
  if (page && !results.empty()) {
    page->stream() << report_html(results);
    page->commit();
  }
  if (!is_standard_stream(request.csv.value_or("")) &&
      !is_standard_stream(request.report.value_or(""))) {
    print(table);
  }
  complain(fmt::format("{} of {} kept in {}{}", grouped(results.size()),
                       counted(runs.size(), "run"), runner.folder().string(),
                       results.size() < runs.size() ? "; the same command resumes" : ""));
  return interrupted() ? ExitStatus::kInterrupted : status;
}

}  // namespace

Command sweep_command(const Catalog& catalog) {
  auto request = std::make_shared<SweepRequest>();
  Sweep& sweep = request->sweep;
  Options options{
      {"Sweep", "--vary", "NAME=A,B,C",
       "a Work option, throttle, or what --set takes; once for each",
       [&](const std::string& text) { sweep.add_axis(text, catalog); }},
      {"Sweep", "--repeat", "N", "runs of each cell, which differ in the samplers' seed (3)",
       [&](const std::string& text) { sweep.repeats = count_within("--repeat", text, 1, 1000); }},
      {"Sweep", "--throttle", "RATE", "of the recording whose error is measured (150/s)",
       [&](const std::string& rate) { sweep.throttle = rate; }},
      {"Sweep", "--timing-only", "", "leave out the runs that measure the samplers' errors",
       [&](const std::string&) { sweep.timing_only = true; }},
      {"Sweep", "--print-commands", "", "print a command for each cell, and run nothing",
       [request](const std::string&) { request->print_commands = true; }},
      {"Sweep", "--cell", "N", "run only this cell, counted from 1",
       [request](const std::string& text) { request->cell = text; }},
      {"Outputs", "--results", "FOLDER", "for each run's result file (one under sweeps/)",
       [request](const std::string& path) { request->folder = path; }},
      {"Outputs", "--csv", "FILE", "every figure's mean and spread, with a row for each cell",
       [request](const std::string& path) { request->csv = path; }},
      {"Outputs", "--report", "FILE", "curves and heat maps, as one HTML page that works offline",
       [request](const std::string& path) { request->report = path; }},
  };
  std::ranges::move(experiment_options(sweep.base, catalog), std::back_inserter(options));
  return {"sweep", "Run a mutator at every combination of some settings, and compare",
          std::move(options), [request, &catalog] { return execute(*request, catalog); }};
}

}  // namespace heapling
