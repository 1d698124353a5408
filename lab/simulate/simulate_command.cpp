// heapling simulate: heuristics side by side on one load, in virtual time.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <filesystem>
#include <fstream>
#include <memory>
#include <nlohmann/json.hpp>

#include "heapling/lab/cli/command.h"
#include "heapling/lab/cli/conflicts.h"
#include "heapling/lab/cli/heap_options.h"
#include "heapling/lab/cli/hotspot_flags.h"
#include "heapling/lab/simulate/load_reader.h"
#include "heapling/lab/simulator.h"
#include "heapling/report/files/output_file.h"
#include "heapling/report/formats/trigger_csv.h"
#include "heapling/report/terminal/table.h"
#include "heapling/support/settings/setting_table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

constexpr BytesPerSecond kDefaultPeak = 3_GiB / Seconds{1};

struct Request {
  std::string load;
  std::optional<std::string> heuristics;
  std::optional<BytesPerSecond> peak;
  std::optional<Seconds> duration;
  std::optional<Bytes> live;
  Scenario scenario;
  HeapChoice heap{.settings = {.max_size = 256_MiB}};
  std::optional<std::string> triggers;
  bool json = false;
};

struct Contender {
  std::string name;
  Settings settings;
  PolicyFactory make;
  Simulation result{};
};

Load load_from_file(const std::string& path) {
  std::ifstream file{path};
  if (!file || std::filesystem::is_directory(path)) {
    std::string names;
    for (const BuiltInLoad& load : built_in_loads()) names += fmt::format("{}, ", load.name);
    refuse("the load", path, names + "or a CSV file that can be read");
  }
  try {
    return read_load(file);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument{fmt::format("{}: {}", path, error.what())};
  }
}

Scenario scenario_of(const Request& request, Bytes heap) {
  Scenario scenario = request.scenario;
  const auto loads = built_in_loads();
  const auto built_in = std::ranges::find(loads, request.load, &BuiltInLoad::name);
  if (built_in != loads.end()) {
    scenario.load = built_in->with_peak(request.peak.value_or(kDefaultPeak));
  } else {
    scenario.load = load_from_file(request.load);
    scenario.duration = scenario.load.period();
    if (request.peak)
      throw std::invalid_argument{"--rate is for a built-in load: a file gives its own"};
  }
  scenario.duration = request.duration.value_or(scenario.duration);
  scenario.live = request.live.value_or(heap / 4);
  return scenario;
}

// The model has one generation, and no threads, TLABs, regions of a chosen size or samples.
void keep_to_the_model(HeapChoice& heap) {
  for (const auto& [name, origin] : heap.origins) {
    const Setting& setting = find_setting(name);
    const bool is_modelled = setting.is_tuning || name == "collector" || name == "heap" ||
                             name == "soft-max" || name == "heuristics" ||
                             (name == "mode" && heap.settings.mode == Mode::kSingle);
    if (is_modelled) continue;
    const std::string assignment = fmt::format("{}={}", name, setting.print(heap.settings));
    if (origin == Origin::kOption) {
      throw std::invalid_argument{
          fmt::format("{} is no part of simulate's model: leave it out, or use `run`", assignment)};
    }
    heap.ignored_flags.push_back(assignment);
    setting.set(heap.settings, setting.print({}));
  }
  heap.settings.mode = Mode::kSingle;
}

std::vector<Contender> contenders_of(const Request& request, const Catalog& catalog) {
  std::string names = find_setting("heuristics").range;
  for (const NamedPolicy& policy : catalog.policies) names += "," + policy.name;
  if (request.heap.heuristics() != HeapChoice{}.heuristics()) names = request.heap.heuristics();
  names = request.heuristics.value_or(names);

  HeapChoice heap = request.heap;
  keep_to_the_model(heap);
  settle_heap(heap, catalog);
  if (!heap.settings.is_concurrent()) {
    throw std::invalid_argument{fmt::format(
        "simulate models the concurrent collector's heuristics, and collector={} has none. Compare "
        "collectors with `sweep MUTATOR --vary collector=A,B`",
        heap.settings.collector.text())};
  }
  std::vector<HeapChoice> choices;
  std::vector<Contender> contenders;
  for (const std::string& name :
       boost::tokenizer{names, boost::char_separator{",", "", boost::keep_empty_tokens}}) {
    HeapChoice& choice = choices.emplace_back(heap);
    choice.set("heuristics", trimmed(name), catalog);
    contenders.push_back(
        {choice.heuristics(), resolve(wanted_settings(choice)), choice.policy_factory()});
  }
  if (contenders.empty()) refuse("--heuristics", names, "names with commas between them");
  refuse_idle_options(choices);
  name_ignored_flags(heap);
  return contenders;
}

std::string as_table(const std::string& load, const Scenario& scenario,
                     const std::vector<Contender>& contenders) {
  std::vector<TableRow> rows{{"heuristics", "cycles", "stalls", "stalled", "least free",
                              "collecting", "copied", "started by"}};
  std::string endings;
  for (const Contender& contender : contenders) {
    const Simulation& result = contender.result;
    rows.push_back({contender.name, grouped(result.cycles), grouped(result.stalls),
                    rounded_text(result.stalled), rounded_text(result.least_available),
                    fmt::format("{:.1f}%", 100 * (result.collecting / result.elapsed)),
                    rounded_text(result.copied), by_frequency(result.causes)});
    if (result.out_of_memory) {
      endings += fmt::format("{} ran out of memory after {}.\n", contender.name,
                             rounded_text(result.elapsed));
    }
  }
  return fmt::format(
      "{} for {} of virtual time: {} heap, {} live, {} a cycle\n\n{}\n\n"
      "A stall is a cycle that mutators had to wait for.\n{}",
      load, rounded_text(scenario.duration), rounded_text(contenders.front().settings.max_size),
      rounded_text(scenario.live), rounded_text(scenario.cycle_time),
      fmt::join(table_lines(rows, "<>>>>>><"), "\n"), endings);
}

std::string as_json(const std::string& load, const std::vector<Contender>& contenders) {
  using Json = nlohmann::ordered_json;
  Json json{{"load", load}};
  for (const Contender& contender : contenders) {
    const Simulation& result = contender.result;
    json["results"].push_back({{"heuristics", contender.name},
                               {"seconds", result.elapsed.count()},
                               {"evaluations", result.evaluations},
                               {"cycles", result.cycles},
                               {"stalls", result.stalls},
                               {"stall_ms", result.stalled.count() * 1e3},
                               {"collecting_ms", result.collecting.count() * 1e3},
                               {"least_free_bytes", result.least_available.count},
                               {"allocated_bytes", result.allocated.count},
                               {"copied_bytes", result.copied.count},
                               {"out_of_memory", result.out_of_memory},
                               {"causes", Json::object()}});
    for (const auto& [cause, count] : result.causes)
      json["results"].back()["causes"][std::string{cause}] = count;
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

ExitStatus execute(const Request& request, const Catalog& catalog) {
  std::vector<Contender> contenders = contenders_of(request, catalog);
  const Scenario scenario = scenario_of(request, contenders.front().settings.max_size);
  std::optional<OutputFile> file;
  std::optional<TriggerCsv> record;
  if (request.triggers) {
    if (contenders.size() != 1) {
      throw std::invalid_argument{"--triggers records one heuristic: choose it with --heuristics"};
    }
    record.emplace(file.emplace(*request.triggers).stream());
  }
  for (Contender& contender : contenders) {
    contender.result = simulate(scenario, contender.settings, *contender.make(contender.settings),
                                record ? &*record : nullptr);
  }
  if (file) file->commit();
  print(request.json ? as_json(request.load, contenders)
                     : as_table(request.load, scenario, contenders));
  return ExitStatus::kDone;
}

Options options_for(Request& request, const Catalog& catalog) {
  std::string loads = "a CSV file of time and rate, or one of";
  for (const BuiltInLoad& load : built_in_loads())
    loads += fmt::format("\n{}: {}", load.name, load.summary);
  using Text = const std::string&;
  Options options{
      {"", "load", "LOAD", loads, [&](Text text) { request.load = text; }},
      {"Model", "--rate", "SIZE", "a built-in load's peak, in bytes a second (3G)",
       [&](Text text) { request.peak = parse_allocation_rate(text); }},
      {"Model", "--duration", "TIME", "virtual time to run for (60s, or a file's own length)",
       [&](Text text) {
         request.duration = time_within("--duration", text, Seconds{1e-3}, Seconds{86400});
       }},
      {"Model", "--live", "SIZE", "live data (a quarter of the heap)",
       [&](Text text) {
         request.live = parse_size(text);
         if (!request.live) refuse("--live", text, "a size, as in 64M");
       }},
      {"Model", "--cycle-time", "TIME", "how long it takes to mark and evacuate (20ms)",
       [&](Text text) {
         request.scenario.cycle_time =
             time_within("--cycle-time", text, Seconds{1e-5}, Seconds{10});
       }},
      {"Model", "--noise", "PERCENT", "how far rates and times stray, either way (10)",
       [&](Text text) {
         request.scenario.noise = static_cast<double>(count_within("--noise", text, 0, 90)) / 100;
       }},
      {"Model", "--seed", "N", "of the noise (1)",
       [&](Text text) {
         request.scenario.seed = count_within("--seed", text, 0, ~std::uint64_t{0});
       }},
      {"Heap", "--collector", "NAME", "only concurrent has heuristics to simulate",
       [&](Text text) { request.heap.set("collector", text, catalog); }},
      {"Heap", "--heuristics", "A,B", "those to compare (all)",
       [&](Text text) { request.heuristics = text; }},
      {"Outputs", "--json", "", "print the figures as JSON", [&](Text) { request.json = true; }},
      {"Outputs", "--triggers", "FILE", "one heuristic's decision record, as CSV",
       [&](Text text) { request.triggers = text; }}};
  for (Option& option : heap_options(request.heap, catalog)) {
    if (option.name == "--heap" || option.name == "--soft-max" || option.name == "--set" ||
        option.name == "-X") {
      options.push_back(std::move(option));
    }
  }
  return options;
}

}  // namespace

Command simulate_command(const Catalog& catalog) {
  auto request = std::make_shared<Request>();
  return {"simulate", "Compare heuristics on a model heap of one generation, in virtual time",
          options_for(*request, catalog),
          [request, &catalog] { return execute(*request, catalog); }};
}

}  // namespace heapling
