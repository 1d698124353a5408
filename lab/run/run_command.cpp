// heapling run: one experiment, its summary and its files.
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <iostream>
#include <map>
#include <set>
#include <stdexcept>

#include "heapling/lab/cli/command.h"
#include "heapling/lab/cli/conflicts.h"
#include "heapling/lab/cli/hotspot_flags.h"
#include "heapling/lab/cli/interrupt.h"
#include "heapling/lab/cli/progress.h"
#include "heapling/lab/run/hotspot_outputs.h"
#include "heapling/lab/run/run.h"
#include "heapling/lab/run/search.h"
#include "heapling/report/files/output_file.h"
#include "heapling/report/formats/result_json.h"
#include "heapling/report/terminal/summary.h"

namespace heapling {
namespace {

namespace fs = std::filesystem;

struct RunRequest {
  Experiment experiment;
  bool json = false;
  bool watch = false;
  bool quiet = false;
  std::vector<std::string> follow;
  std::map<std::string, std::pair<OutputKind, fs::path>> files;  // by option
  std::set<std::string> hotspot_logs;  // HotSpot can write several at once
};

// Returns false for a flag that asks for no output.
bool take_output_flag(RunRequest& request, const std::string& flag) {
  if (flag == "-Xlog:disable") {
    request.hotspot_logs.clear();
  } else if (const std::optional<std::string> log = gc_log_of(flag)) {
    request.hotspot_logs.insert(*log);
  } else if (const std::optional<FlightRecording> recording = flight_recording_of(flag)) {
    request.files["--jfr"] = {jfr_output(), recording->file};
    if (recording->throttle) {
      const Options options = recording_options(request.experiment);
      std::ranges::find(options, "--throttle", &Option::name)->take(*recording->throttle);
    }
    for (const std::string& parameter : recording->ignored) {
      request.experiment.heap.ignored_flags.push_back(
          fmt::format("the recording's {} (it covers the whole run: see --duration and --throttle)",
                      parameter));
    }
  } else {
    return false;
  }
  return true;
}

void add_hotspot_logs(RunRequest& request) {
  for (const std::string& log : request.hotspot_logs) {
    const std::string path = log == "-" && request.json ? "/dev/stderr" : log;
    const auto own = request.files.find("--gc-log");
    if (own != request.files.end() && own->second.second == path) continue;
    request.files["-Xlog:gc:" + path] = {gc_log_output(), path};
  }
}

void check_files(const RunRequest& request) {
  std::map<std::string, fs::path> paths;
  if (request.json) paths["--json"] = "-";
  for (const auto& [option, file] : request.files) paths[option] = file.second;
  check_distinct(paths);
  const Settings& settings = request.experiment.heap.settings;
  if (paths.contains("--triggers") && !settings.is_concurrent()) {
    throw std::invalid_argument{fmt::format(
        "--triggers does nothing with collector={}, which has no heuristics: leave it out, or use "
        "--gc-log to see why each collection ran",
        settings.collector.text())};
  }
}

ExitStatus status_of(const RunResult& result) {
  if (result.refused_by_system) return ExitStatus::kOutOfMemory;
  switch (result.ending) {
    case Ending::kDone:
      return ExitStatus::kDone;
    case Ending::kInterrupted:
      return ExitStatus::kInterrupted;
    case Ending::kOutOfMemory:
      return ExitStatus::kOutOfMemory;
    case Ending::kBrokenHeap:
      return ExitStatus::kBrokenHeap;
    case Ending::kFailed:
      break;
  }
  return ExitStatus::kFailed;
}

// One output that cannot be written does not cost the user the others.
bool try_to_write(const std::function<void()>& write) {
  try {
    write();
    return true;
  } catch (const OutputError& error) {
    complain(error.what());
  } catch (const std::bad_alloc& error) {
    complain("an output is not written: " + message_of(error));
  }
  return false;
}

// Buffered, and whole even when several threads print at once.
void print_for_script(std::FILE* stream, std::string_view text, bool flush) {
  if (std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
      (!flush || std::fflush(stream) == 0)) {
    return;
  }
  throw OutputError{"cannot write the program's output: " + write_failure(errno)};
}

void print_figures(const RunRequest& request, const RunResult& result) {
  if (request.json) print(result_json(result) + "\n");
  std::string text = request.json || request.quiet || !result.checksum ? "" : summary_text(result);
  for (const Biography& biography : result.notes.biographies) {
    if (!text.empty()) text += '\n';
    text += biography_text(biography);
  }
  if (request.json || request.experiment.program.is_script) {
    std::cerr << text;
  } else if (!text.empty()) {
    print(text);
  }
}

void explain_ending(const RunResult& result, bool in_own_words) {
  if (!result.cut_short.empty()) {
    const char* cause = result.ending == Ending::kInterrupted ? "an interrupt" : "--duration";
    complain(fmt::format("{} stopped the program here:{}", cause, result.cut_short));
  }
  if (in_own_words && result.ending == Ending::kFailed) {
    std::cerr << result.failure << '\n';
  } else if (!result.failure.empty()) {
    complain(result.failure);
  }
}

ExitStatus execute(RunRequest& request, const Catalog& catalog) {
  Experiment& experiment = request.experiment;
  experiment.settle(catalog);
  refuse_idle_options({&experiment.heap, 1});
  name_ignored_flags(experiment.heap);
  add_hotspot_logs(request);
  const bool is_script = experiment.program.is_script;
  bool show_progress =
      ProgressLine::is_possible() && !request.watch && !is_script && !request.quiet;
  std::FILE* stream = request.json ? stderr : stdout;  // for what a script prints
  for (const auto& [option, file] : request.files) {
    const bool by_default = file.first.shows_samples && !experiment.heap.sampling_declined;
    if (file.first.needs_samples || by_default) experiment.heap.sample_for(option);
    if (is_standard_stream(file.second)) show_progress = false;
    if (file.second == "-" || file.second == "/dev/stdout") stream = stderr;
  }
  std::vector<std::unique_ptr<Output>> outputs;
  if (!request.follow.empty()) outputs.push_back(follow_output(request.follow, experiment));
  experiment.resolved_settings();
  check_files(request);
  if (experiment.recording && !request.files.contains("--jfr") &&
      !request.files.contains("--sites")) {
    throw std::invalid_argument{"--throttle and --tlab-events shape a recording: add --jfr FILE"};
  }

  const InterruptScope interrupts;
  if (request.watch) outputs.push_back(watch_output(experiment));
  for (const auto& [option, file] : request.files) {
    outputs.push_back(file.first.open(file.second, experiment));
  }
  std::optional<RunResult> found;
  if (needs_search(experiment)) {
    found = search_schedules(experiment);
    if (!found) return ExitStatus::kDone;
  }
  experiment.print = [stream](std::string_view text) { print_for_script(stream, text, false); };
  const RunResult result =
      found && outputs.empty() ? *found : run_experiment(experiment, outputs, show_progress);

  const bool printing_failed = is_script && std::ferror(stream) != 0;
  bool written = try_to_write([&] { print_for_script(stream, "", !printing_failed); });
  for (const auto& output : outputs) written &= try_to_write([&] { output->commit(result); });
  written &= try_to_write([&] { print_figures(request, result); });
  explain_ending(result, is_script && !printing_failed && !result.refused_by_system);
  if (printing_failed) return ExitStatus::kUnwritable;
  return written || !result.failure.empty() ? status_of(result) : ExitStatus::kUnwritable;
}

}  // namespace

Command run_command(const Catalog& catalog) {
  auto request = std::make_shared<RunRequest>();
  Options options = experiment_options(request->experiment, catalog);
  Option& flags = *std::ranges::find(options, "-X", &Option::name);
  flags.take = [request, for_heap = flags.take](const std::string& text) {
    if (!take_output_flag(*request, flag_in(text))) for_heap(text);
  };
  std::ranges::move(recording_options(request->experiment), std::back_inserter(options));
  options.push_back({"Outputs", "--json", "", "print the figures as JSON, in place of the summary",
                     [request](const std::string&) { request->json = true; }});
  options.push_back({"Outputs", "--watch", "", "show the region map and key figures as it runs",
                     [request](const std::string&) { request->watch = true; }});
  options.push_back({"Outputs", "--follow", "OBJECT",
                     "tell one object's life, under a schedule: TYPE[:N], sample[:N] or eventful",
                     [request](const std::string& text) { request->follow.push_back(text); }});
  options.push_back({"Outputs", "--quiet", "", "leave the summary out",
                     [request](const std::string&) { request->quiet = true; }});
  for (const OutputKind& kind : output_kinds()) {
    options.push_back(
        {"Outputs", kind.option, "FILE", kind.help,
         [request, kind](const std::string& path) { request->files[kind.option] = {kind, path}; }});
  }
  return {"run", "Run a mutator, and say what the heap did", std::move(options),
          [request, &catalog] { return execute(*request, catalog); }};
}

}  // namespace heapling
