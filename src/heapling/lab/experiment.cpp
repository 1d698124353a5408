#include "heapling/lab/experiment.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <limits>
#include <stdexcept>

#include "heapling/report/table.h"
#include "heapling/support/host.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

constexpr unsigned kMostThreads = 4096;
constexpr unsigned kMostFibers = 1'000'000;
constexpr std::uint64_t kMostRequests = 1'000'000'000'000;
constexpr Bytes kLargestFile = 16_MiB;
constexpr std::uint64_t kNoBound = std::numeric_limits<std::uint64_t>::max();

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view{"-_=./:,+"}.find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string{word};
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string{R"('\'')"} : std::string{c};
  return quoted + "'";
}

std::string text_of(const std::string& path) {
  std::error_code error;
  const Bytes size{std::filesystem::file_size(path, error)};
  if (!error && size > kLargestFile) error = std::make_error_code(std::errc::file_too_large);
  std::string text(error ? 0 : size.count, '\0');
  if (!error && !std::ifstream{path}.read(text.data(), std::ssize(text))) {
    error = {errno, std::generic_category()};
  }
  if (error)
    throw std::invalid_argument{fmt::format("cannot read '{}': {}", path, error.message())};
  return text;
}

Program find_program(const Catalog& catalog, const std::string& name) {
  std::vector<std::string> names;
  for (const Program& program : catalog.mutators) {
    if (lower_case(program.name) == lower_case(name)) return program;
    names.push_back(program.name);
  }
  for (const FileKind& kind : catalog.file_kinds) {
    names.push_back(fmt::format("a {} file", kind.extension));
    if (!lower_case(name).ends_with(kind.extension)) continue;
    Program program = kind.read(name, text_of(name));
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

Seconds duration_from(const std::string& text) {
  const std::optional<Seconds> time = parse_time(text);
  if (time && *time >= Seconds{1e-6} && *time <= std::chrono::days{365}) return *time;
  refuse("--duration", text, "a time from 1us to a year, such as 500ms, 10s or 2m");
}

double rate_from(std::string_view text) {
  const std::string_view number = text.substr(0, text.size() - (text.ends_with("/s") ? 2 : 0));
  const std::optional<std::uint64_t> whole = parse_count(number);
  const double rate = whole ? static_cast<double>(*whole) : parse_number(number).value_or(-1);
  if (rate == 0 || (rate >= 1e-3 && rate <= 1e9)) return rate;
  refuse("--rate", text, "requests a second from 0.001 to 1e9, or 0 for flat out");
}

}  // namespace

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
  Settings settings = choice.settings;
  if (settings.max_size == Bytes{})
    settings.max_size = default_heap_size(host_for(settings), threads);
  return resolve(settings);
}

std::vector<std::string> Experiment::arguments() const {
  std::vector<std::string> words{"run", program.name};
  const auto add = [&words](bool given, const char* option, const auto& value) {
    if (given) words.insert(words.end(), {option, fmt::to_string(value)});
  };
  add(threads != program.threads, "--threads", threads);
  add(fibers != 0, "--fibers", fibers);
  add(requests.has_value(), "--requests", requests.value_or(0));
  add(warm_up.has_value(), "--warm-up", warm_up.value_or(0));
  add(duration.has_value(), "--duration", exact_text(duration.value_or(Seconds{})));
  add(size.has_value(), "--size", size.value_or(0));
  add(rate != 0, "--rate", rate);
  add(seed != program.seed, "--seed", seed);
  std::ranges::copy(heap.arguments(program.settings), std::back_inserter(words));
  return words;
}

std::string Experiment::command_line() const { return shell_command(arguments()); }

std::string shell_command(const std::vector<std::string>& arguments, const char* program) {
  std::string command = shell_word(program);
  for (const std::string& argument : arguments) command += ' ' + shell_word(argument);
  return command;
}

Options experiment_options(Experiment& experiment, const Catalog& catalog) {
  Options options{
      {"", "mutator", "NAME", "one of those in `list`, or a file of a kind shown there",
       [&](const std::string& name) {
         experiment.program = find_program(catalog, name);
         experiment.threads = experiment.program.threads;
         experiment.seed = experiment.program.seed;
         experiment.heap.settings = experiment.program.settings;
       }},
      count_option("--threads", "mutator threads, each with a share of its own (1)",
                   experiment.threads, 1, kMostThreads),
      count_option("--fibers", "make the shares N fibers, spread over the threads",
                   experiment.fibers, 1, kMostFibers),
      count_option("--requests", "timed requests for each share", experiment.requests, 1,
                   kMostRequests),
      count_option(
          "--warm-up",
          "untimed requests before them (half as many; none for a script or with --duration)",
          experiment.warm_up, 0, kMostRequests),
      {"Work", "--duration", "TIME", "stop after this long, or after --requests if that is sooner",
       [&](const std::string& text) { experiment.duration = duration_from(text); }},
      count_option("--size", "of each share's data, in the unit that `list` gives", experiment.size,
                   0, kNoBound),
      {"Work", "--rate", "N", "requests a second for each share, timed from when they are due",
       [&](const std::string& text) { experiment.rate = rate_from(text); }},
      count_option("--seed", "of the mutator's random choices (1)", experiment.seed, 0, kNoBound),
  };
  std::ranges::move(heap_options(experiment.heap, catalog), std::back_inserter(options));
  return options;
}

}  // namespace heapling
