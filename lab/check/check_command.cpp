// heapling check: runs a collector through the scenarios, and gives it marks.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "heapling/lab/check/trial.h"
#include "heapling/lab/cli/collector_choice.h"
#include "heapling/lab/cli/command.h"
#include "heapling/lab/cli/interrupt.h"
#include "heapling/lab/cli/shell.h"
#include "heapling/report/files/json_text.h"
#include "heapling/support/platform/sanitizers.h"

namespace heapling {
namespace {

using namespace check;

constexpr Seconds kTimeLimit{core::kAsan || core::kTsan ? 60 : 5};

struct CheckRequest {
  NamedCollector collector;
  std::vector<const Scenario*> chosen;  // none for all
  std::optional<Seconds> time_limit;
  bool json = false;
  bool in_process = false;
  std::optional<std::filesystem::path> verdict_file;
};

struct Mark {
  Trial trial;
  Verdict verdict;
};

const Scenario* find_scenario(const std::string& name) {
  std::vector<std::string_view> names;
  for (const Scenario& scenario : scenarios()) {
    if (scenario.name == name) return &scenario;
    names.push_back(scenario.name);
  }
  throw std::invalid_argument{
      fmt::format("there is no scenario '{}': {}", name, suggestion(name, names))};
}

// In the order of the list, and each once.
std::vector<Trial> trials_of(const CheckRequest& request) {
  std::vector<Trial> trials;
  for (const Scenario& scenario : scenarios()) {
    if (request.chosen.empty() || std::ranges::count(request.chosen, &scenario) != 0) {
      trials.push_back({request.collector, scenario});
    }
  }
  return trials;
}

std::ptrdiff_t count_of(const std::vector<Mark>& marks, Grade grade) {
  return std::ranges::count(marks, grade, [](const Mark& mark) { return mark.verdict.grade; });
}

std::string command_of(const Trial& trial) {
  return shell_command(trial.arguments(), program_invocation_name);
}

std::string text_of(const Mark& mark, bool in_process) {
  constexpr std::array kWords{"pass", "FAIL", "excused"};
  const auto& [trial, verdict] = mark;
  std::string text = fmt::format("{:8} {:17} {}\n", kWords.at(static_cast<int>(verdict.grade)),
                                 trial.scenario.name, trial.scenario.summary);
  if (verdict.grade != Grade::kFailed) return text;
  std::istringstream lines{verdict.message};
  for (std::string line; std::getline(lines, line);) text += fmt::format("    {}\n", line);
  if (!in_process) text += fmt::format("    To debug it: gdb --args {}\n", command_of(trial));
  return text + '\n';
}

std::string totals_of(const CheckRequest& request, const std::vector<Mark>& marks,
                      std::size_t total) {
  std::string text = fmt::format("{}: {} of {} passed", request.collector.name,
                                 count_of(marks, Grade::kPassed), total);
  if (const auto excused = count_of(marks, Grade::kExcused)) {
    text += fmt::format(", {} excused because it never collects", excused);
  }
  if (marks.size() < total) text += fmt::format(", {} not run", total - marks.size());
  if (const auto failed = count_of(marks, Grade::kFailed)) {
    text += fmt::format(", {} failed{}", failed, failed > 1 ? ". Start with the first" : "");
  }
  return text + ".\n";
}

std::string json_of(const CheckRequest& request, const std::vector<Mark>& marks,
                    std::size_t total) {
  constexpr std::array kWords{"passed", "failed", "excused"};
  std::vector<std::string> entries;
  for (const auto& [trial, verdict] : marks) {
    const bool failed = verdict.grade == Grade::kFailed;
    entries.push_back(fmt::format(
        R"({{"name":"{}","result":"{}","cause":{},"message":{},"command":{}}})",
        trial.scenario.name, kWords.at(static_cast<int>(verdict.grade)),
        failed ? json_string(verdict.cause) : "null",
        failed ? json_string(verdict.message) : "null", json_string(command_of(trial))));
  }
  return fmt::format(
      R"({{"format_version":1,"collector":{},"ending":"{}","total":{},"passed":{},"failed":{},)"
      R"("excused":{},"scenarios":[{}]}})"
      "\n",
      json_string(request.collector.name), marks.size() < total ? "interrupted" : "done", total,
      count_of(marks, Grade::kPassed), count_of(marks, Grade::kFailed),
      count_of(marks, Grade::kExcused), fmt::join(entries, ","));
}

ExitStatus execute(const CheckRequest& request) {
  const std::vector<Trial> trials = trials_of(request);
  const Seconds time_limit = request.time_limit.value_or(kTimeLimit);
  if (request.verdict_file) {
    trials.front().run_for_parent(time_limit, *request.verdict_file);
    return ExitStatus::kDone;
  }
  if (request.in_process && (request.json || request.time_limit)) {
    throw std::invalid_argument{
        fmt::format("{} needs a process for each scenario: leave it out, or --in-process",
                    request.json ? "--json" : "--time-limit")};
  }

  // A collector that hangs in this process would never look at the flag.
  std::optional<InterruptScope> interruptible;
  if (!request.in_process) interruptible.emplace();
  std::vector<Mark> marks;
  for (const Trial& trial : trials) {
    const Verdict verdict = request.in_process ? trial.run_here() : trial.run_apart(time_limit);
    if (interrupted()) break;
    marks.push_back({trial, verdict});
    if (!request.json) print(text_of(marks.back(), request.in_process));
  }
  print((request.json ? json_of : totals_of)(request, marks, trials.size()));
  if (marks.size() < trials.size()) return ExitStatus::kInterrupted;
  return count_of(marks, Grade::kFailed) == 0 ? ExitStatus::kDone : ExitStatus::kBrokenHeap;
}

}  // namespace

Command check_command(const Catalog& catalog) {
  auto request = std::make_shared<CheckRequest>();
  return {
      "check",
      "Test a collector in graded scenarios, and explain what it gets wrong",
      {{"", "collector", "NAME", "a built-in collector, or your own",
        [request, &catalog](const std::string& name) {
          request->collector = find_collector(name, catalog);
        }},
       {"Options", "--scenario", "NAME", "run only this one; may be given several times",
        [request](const std::string& name) { request->chosen.push_back(find_scenario(name)); }},
       {"Options", "--in-process", "", "for a debugger or your own printing: start no processes",
        [request](const std::string&) { request->in_process = true; }},
       {"Options", "--time-limit", "TIME",
        fmt::format("processor time for each scenario ({}s)", kTimeLimit.count()),
        [request](const std::string& text) {
          request->time_limit = time_within("--time-limit", text, Seconds{0.01}, Seconds{3600});
        }},
       {"Options", "--json", "", "print the marks as one JSON object",
        [request](const std::string&) { request->json = true; }},
       // In no group, so --help leaves it out.
       {"", "--verdict", "FILE", "where a scenario's process writes its verdict",
        [request](const std::string& path) { request->verdict_file = path; }}},
      [request] { return execute(*request); }};
}

}  // namespace heapling
