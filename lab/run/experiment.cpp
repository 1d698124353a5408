#include "heapling/lab/run/experiment.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "heapling/lab/cli/shell.h"
#include "heapling/report/files/input_file.h"
#include "heapling/report/terminal/table.h"
#include "heapling/support/platform/host.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

constexpr unsigned kMostFibers = 1'000'000;
constexpr std::uint64_t kMostRequests = 1'000'000'000'000;
constexpr Bytes kLargestFile = 16_MiB;

Program find_program(const Catalog& catalog, const std::string& name) {
  std::vector<std::string> names;
  for (const Program& program : catalog.mutators) {
    if (lower_case(program.name) == lower_case(name)) return program;
    names.push_back(program.name);
  }
  for (const FileKind& kind : catalog.file_kinds) {
    names.push_back(fmt::format("a {} file", kind.extension));
    if (!lower_case(name).ends_with(kind.extension)) continue;
    Program program = kind.read(name, read_file(name, kLargestFile));
    program.name = name;
    return program;
  }
  refuse("the mutator", name, fmt::format("{}", fmt::join(names, ", ")));
}

template <class Count>
Option count_option(const char* name, const char* help, Count& count, std::uint64_t least,
                    std::uint64_t most) {
  return {"Work", name, "N", help, [=, &count](const std::string& text) {
            count = static_cast<Count>(count_within(name, text, least, most));
          }};
}

double rate_from(std::string_view text) {
  const std::string_view number = text.substr(0, text.size() - (text.ends_with("/s") ? 2 : 0));
  const std::optional<std::uint64_t> whole = parse_count(number);
  const double rate = whole ? static_cast<double>(*whole) : parse_number(number).value_or(-1);
  if (rate == 0 || (rate >= 1e-3 && rate <= 1e9)) return rate;
  refuse("--rate", text, "requests a second from 0.001 to 1e9, or 0 for flat out");
}

}  // namespace

void Experiment::set(std::string_view name, std::string_view text, const Catalog& catalog) {
  if (!is_program_key(name)) return heap.set(name, text, catalog);
  if (!program.with_changes) {
    throw std::invalid_argument{
        fmt::format("'{}' would be a key of a spec, and {} is not one", name, program.name)};
  }
  changes.push_back({std::string{name}, std::string{text}});
}

void Experiment::settle(const Catalog& catalog) {
  settle_heap(heap, catalog);
  if (changes.empty()) return;
  program = program.with_changes(changes);
  if (!threads_chosen) threads = program.threads;
}

Work Experiment::work() const {
  return {.shares = fibers != 0 ? fibers : threads,
          .size = size.value_or(program.size),
          .seed = seed,
          .until_stopped = duration.has_value(),
          .print = print};
}

std::uint64_t Experiment::timed_requests() const {
  return requests.value_or(duration ? kNoBound : program.requests);
}

std::uint64_t Experiment::warm_up_requests() const {
  const bool starts_cold = duration || program.paces_itself || program.is_script;
  return warm_up.value_or(starts_cold ? 0 : timed_requests() / 2);
}

Settings Experiment::resolved_settings() const {
  if (work().size < program.min_size || work().size > program.max_size) {
    refuse("--size", std::to_string(work().size),
           fmt::format("{} to {} for {} ({})", grouped(program.min_size), grouped(program.max_size),
                       program.name, program.size_means));
  }
  if (program.paces_itself && (rate != 0 || warm_up_requests() != 0)) {
    throw std::invalid_argument{fmt::format(
        "{} takes neither --rate nor --warm-up: its phases set the pace", program.name)};
  }
  if (fibers != 0 && fibers < threads) {
    refuse("--fibers", std::to_string(fibers),
           fmt::format("at least one for each of the {} --threads", threads));
  }
  HeapChoice choice = heap;
  if (choice.settings.exact) choice.sample_for("--exact");
  Settings settings = wanted_settings(choice);
  if (settings.max_size == Bytes{} && !settings.growth_percent) {
    settings.max_size =
        std::max(default_heap_size(host_for(settings), threads), settings.initial_size);
  }
  return resolve(settings);
}

std::vector<std::string> Experiment::work_arguments() const {
  std::vector<std::string> words{"run", program.name};
  const auto add = [&words](bool given, const char* option, const auto& value) {
    if (given) words.insert(words.end(), {option, fmt::to_string(value)});
  };
  for (const auto& [key, value] : changes) add(true, "--set", fmt::format("{}={}", key, value));
  add(threads != program.threads || (threads_chosen && program.with_changes), "--threads", threads);
  add(fibers != 0, "--fibers", fibers);
  add(requests.has_value(), "--requests", requests.value_or(0));
  add(warm_up.has_value(), "--warm-up", warm_up.value_or(0));
  add(duration.has_value(), "--duration", exact_text(duration.value_or(Seconds{})));
  add(size.has_value(), "--size", size.value_or(0));
  add(rate != 0, "--rate", rate);
  add(seed != program.seed, "--seed", seed);
  return words;
}

std::vector<std::string> Experiment::arguments() const {
  std::vector<std::string> words = work_arguments();
  std::ranges::copy(heap_arguments(heap, program.settings), std::back_inserter(words));
  return words;
}

std::string Experiment::command_line() const { return shell_command(arguments()); }

Options experiment_options(Experiment& experiment, const Catalog& catalog) {
  Options options{
      {"", "mutator", "NAME", "one of those in `list`, or a file of a kind shown there",
       [&](const std::string& name) {
         experiment.program = find_program(catalog, name);
         experiment.threads = experiment.program.threads;
         experiment.seed = experiment.program.seed;
         experiment.heap.settings = experiment.program.settings;
         for (const std::string& setting : experiment.program.chosen_settings) {
           experiment.heap.origins[setting] = Origin::kSpec;
         }
       }},
      {"Work", "--threads", "N", "mutator threads, each with a share of its own (1)",
       [&](const std::string& text) {
         experiment.threads = count_within("--threads", text, 1, kMostThreads);
         experiment.threads_chosen = true;
       }},
      count_option("--fibers", "make the shares N fibers, spread over the threads",
                   experiment.fibers, 1, kMostFibers),
      count_option("--requests", "timed requests for each share", experiment.requests, 1,
                   kMostRequests),
      count_option(
          "--warm-up",
          "untimed requests before them (half as many; none for a script or with --duration)",
          experiment.warm_up, 0, kMostRequests),
      {"Work", "--duration", "TIME", "stop after this long, or after --requests if that is sooner",
       [&](const std::string& text) {
         experiment.duration = time_within("--duration", text, Seconds{1e-6}, kLongestTime);
       }},
      count_option("--size", "of each share's data, in the unit that `list` gives", experiment.size,
                   0, kNoBound),
      {"Work", "--rate", "N", "requests a second for each share, timed from when they are due",
       [&](const std::string& text) { experiment.rate = rate_from(text); }},
      count_option("--seed", "of the mutator's random choices (1)", experiment.seed, 0, kNoBound),
  };
  std::ranges::move(heap_options(experiment.heap, catalog), std::back_inserter(options));
  Option& set = *std::ranges::find(options, "--set", &Option::name);
  set.help += ", or a spec's key, as in site.NAME.size";
  set.take = [&](std::string_view text) {
    const auto [name, value] = split_assignment("--set", text);
    experiment.set(name, value, catalog);
  };
  return options;
}

}  // namespace heapling
