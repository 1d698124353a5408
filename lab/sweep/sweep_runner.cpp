#include "heapling/lab/sweep/sweep_runner.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "heapling/lab/cli/child.h"
#include "heapling/lab/cli/interrupt.h"
#include "heapling/lab/cli/shell.h"
#include "heapling/report/files/output_file.h"
#include "heapling/report/terminal/sweep_table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

std::size_t hash_of_file(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream{path}.rdbuf();
  return std::hash<std::string_view>{}(content.view());
}

// Fit for a file's name, and for a shell without quotes.
std::string plain(std::string text) {
  const auto is_awkward = [](unsigned char c) {
    return std::isalnum(c) == 0 && c != '-' && c != '=';
  };
  std::ranges::replace_if(text, is_awkward, '_');
  return text.substr(0, 120);
}

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

struct RunFailed : std::runtime_error {
  using runtime_error::runtime_error;
};

// For a run that adds figures to a result, which must not be kept without them.
void run_to_its_end(const Words& arguments) {
  const ChildEnd end = run_child(arguments);
  if (end.status == 0) return;
  throw RunFailed{fmt::format("`{}` ended with status {}. {}", shell_command(arguments), end.status,
                              trimmed(end.messages))};
}

SiteBytes sites_in(const fs::path& path) {
  std::ifstream csv{path};
  return read_site_bytes(csv);
}

// Repeats differ in the samplers' seed alone, so the mutator does the same work in each.
Experiment reseeded(Experiment experiment, unsigned repeat) {
  experiment.heap.settings.sample_seed += repeat - 1;
  return experiment;
}

// How much a --duration gets done depends on the run's speed. This does as much at any speed.
Experiment with_work_of(const ResultFile& timed, Experiment experiment) {
  const std::uint64_t requests = nlohmann::json::parse(timed.summary).at("requests");
  if (!experiment.duration || experiment.program.paces_itself || requests == 0) return experiment;
  experiment.warm_up = experiment.warm_up_requests();
  experiment.requests = requests;
  experiment.duration.reset();
  return experiment;
}

}  // namespace

SweepRunner::SweepRunner(const Sweep& sweep, std::optional<fs::path> folder)
    : sweep_{sweep},
      sources_{fmt::format("{} {}", hash_of_file("/proc/self/exe"),
                           hash_of_file(sweep.base.program.name))} {
  Words constants =
      sweep.base.arguments() + Words{sweep.throttle, sweep.timing_only ? "timing" : ""};
  for (const Axis& axis : sweep.axes) constants.push_back(axis.name);
  const std::string stem = plain(fs::path{sweep.base.program.name}.stem());
  folder_ = folder.value_or(fmt::format("sweeps/{}-{}", stem, hash_of(constants)));
}

std::string SweepRunner::hash_of(const Words& words) const {
  const std::string all = fmt::format("{}\n{}", sources_, fmt::join(words, "\n"));
  return fmt::format("{:010x}", std::hash<std::string>{}(all) >> 24U);
}

fs::path SweepRunner::path_of(const Cell& cell, unsigned repeat) const {
  const std::string name = cell_name(cell.varied);
  const std::string hash = hash_of(cell.experiment.arguments() +
                                   Words{name, cell.throttle, sweep_.timing_only ? "timing" : ""});
  return folder_ / fmt::format("{}_{}_{}.json", plain(name.empty() ? "run" : name), repeat, hash);
}

bool SweepRunner::has_result(const Cell& cell, unsigned repeat) const {
  const fs::path path = path_of(cell, repeat);
  try {
    const std::optional<SweepCell> found = read_result_file(path).notes.cell;
    return found && found->id == path.stem();
  } catch (const std::invalid_argument&) {
    return false;
  }
}

std::optional<std::string> SweepRunner::run(const Cell& cell, unsigned repeat) const {
  OutputFile file{path_of(cell, repeat)};
  const Experiment experiment = reseeded(cell.experiment, repeat);
  const Handover result{"result"};
  const ChildEnd end = run_child(experiment.arguments() + Words{"--result", result.path});
  if (interrupted()) return std::nullopt;
  if (end.status == static_cast<int>(ExitStatus::kUnwritable)) throw OutputError{end.messages};
  if (fs::is_empty(result.path) || end.status == static_cast<int>(ExitStatus::kInterrupted)) {
    return fmt::format("it ended with status {}. {}", end.status, trimmed(end.messages));
  }

  ResultFile run = read_result_file(result.path);
  if (run.refused_by_system) return run.failure;
  run.notes.cell = {cell.varied, repeat, shell_command(sweep_.arguments()),
                    path_of(cell, repeat).stem()};
  if (run.ending == "done" && !sweep_.timing_only &&
      experiment.resolved_settings().sample_interval) {
    try {
      add_errors(cell, with_work_of(run, experiment), run.notes.figures);
    } catch (const RunFailed& failure) {
      if (!interrupted()) return failure.what();
    }
  }
  if (interrupted()) return std::nullopt;
  file.stream() << result_file_text(run) << '\n';
  file.commit();
  return std::nullopt;
}

void SweepRunner::add_errors(const Cell& cell, const Experiment& experiment,
                             std::vector<Figure>& figures) const {
  const auto measure = [&](const Words& more) {
    const Handover file{"sites"};
    const Words recording{"--throttle", cell.throttle, "--sites", file.path};
    run_to_its_end(experiment.arguments() + recording + more);
    return sites_in(file.path);
  };
  SiteBytes sites = measure({});
  if (sites.allocated == Bytes{}) return;
  if (sites.truth.empty() && !experiment.duration) sites.truth = truth_for(experiment);
  // If two runs of this mutator do different work, one run has to both sample and count.
  if (sum_of(sites.truth) != as_double(sites.allocated)) sites = measure({"--exact"});
  if (sites.truth.empty()) return;
  figures.push_back({"poisson_error", "Poisson sampler's error", "%",
                     sampling_error(sites.poisson, sites.truth)});
  figures.push_back({"recording_error", "Throttled recording's error", "%",
                     sampling_error(sites.recorded, sites.truth)});
}

// What a mutator allocates does not depend on the heap, so cells that differ only in it share one.
BytesBySite SweepRunner::truth_for(const Experiment& experiment) const {
  Experiment work = experiment;
  work.heap = {};
  const fs::path kept = folder_ / fmt::format("truth_{}.csv", hash_of(work.arguments()));
  if (!fs::exists(kept)) {
    const Handover sites{"truth"};
    run_to_its_end(experiment.arguments() + Words{"--exact", "--sites", sites.path});
    OutputFile file{kept};
    file.stream() << std::ifstream{sites.path}.rdbuf();
    file.commit();
  }
  return sites_in(kept).truth;
}

}  // namespace heapling
