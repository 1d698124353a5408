#include "heapling/report/formats/result_file.h"

#include <fmt/format.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "heapling/report/files/input_file.h"
#include "heapling/report/formats/result_json.h"

namespace heapling {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* kFormat = "heapling-result";
constexpr Bytes kLargestFile = 64_MiB;

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void put_notes(Json& json, const RunNotes& notes) {
  if (notes.cell) {
    Json varied = Json::array();
    for (const auto& [name, value] : notes.cell->varied) {
      varied.push_back({{"name", name}, {"value", value}});
    }
    json["cell"] = {{"varied", varied},
                    {"repeat", notes.cell->repeat},
                    {"command", notes.cell->command},
                    {"id", notes.cell->id}};
  }
  Json& figures = json["figures"] = Json::array();
  for (const auto& [name, label, unit, value, asked] : notes.figures) {
    figures.push_back({{"name", name}, {"label", label}, {"unit", unit}, {"value", value}});
    if (asked) figures.back()["asked"] = *asked;
  }
  Json& biographies = json["biographies"] = Json::array();
  for (const Biography& biography : notes.biographies) {
    Json entries = Json::array();
    for (const auto& [time, text, region] : biography.entries) {
      entries.push_back({{"time", time.count()}, {"text", text}});
      if (region) entries.back()["region"] = *region;
    }
    biographies.push_back({{"title", biography.title}, {"entries", entries}});
  }
}

// JSON has null for what is not a number.
double number_in(const Json& json) {
  return json.is_null() ? std::numeric_limits<double>::quiet_NaN() : json.get<double>();
}

RunNotes notes_in(const Json& json) {
  RunNotes notes;
  if (json.contains("cell")) {
    const Json& cell = json.at("cell");
    notes.cell = {
        .repeat = cell.at("repeat"), .command = cell.at("command"), .id = cell.value("id", "")};
    for (const Json& setting : cell.at("varied")) {
      notes.cell->varied.push_back({setting.at("name"), setting.at("value")});
    }
  }
  for (const Json& each : json.at("figures")) {
    notes.figures.push_back(
        {each.at("name"), each.at("label"), each.at("unit"), number_in(each.at("value"))});
    if (each.contains("asked")) notes.figures.back().asked = number_in(each.at("asked"));
  }
  for (const Json& each : json.at("biographies")) {
    Biography& biography = notes.biographies.emplace_back(Biography{.title = each.at("title")});
    for (const Json& entry : each.at("entries")) {
      biography.entries.push_back({Seconds{entry.at("time").get<double>()}, entry.at("text")});
      if (entry.contains("region")) {
        biography.entries.back().region = entry.at("region").get<std::uint32_t>();
      }
    }
  }
  return notes;
}

void take_summary(ResultFile& file, const Json& summary) {
  file.workload = summary.at("workload");
  file.command = summary.at("command");
  file.ending = summary.at("ending");
  file.refused_by_system = summary.value("refused_by_system", false);
  file.summary = text_of(summary);
}

// Parsing does not recurse, but copying and printing a value do.
int depth_of(const Json& json) {
  int depth = 0;
  for (std::vector level{&json}; !level.empty(); ++depth) {
    for (const Json* parent : std::exchange(level, {})) {
      for (const Json& child : *parent) {
        if (child.is_structured()) level.push_back(&child);
      }
    }
  }
  return depth;
}

Json parse(const fs::path& path) {
  Json json = Json::parse(read_file(path, kLargestFile), nullptr, false);
  if (depth_of(json) > 64) refuse_file(path, "it nests more than 64 deep, as no result file does");
  if (json.is_discarded()) {
    refuse_file(path,
                "it is cut short, or is not JSON in UTF-8. `run --result FILE` writes a result");
  }
  if (!json.contains("format") || json.at("format") != kFormat) {
    refuse_file(path, json.contains("workload")
                          ? "it holds only what --json prints. Use `run --result FILE` for a report"
                          : "it is not a result file. `run --result FILE` writes one");
  }
  return json;
}

}  // namespace

ResultFile result_file_of(const RunResult& result) {
  ResultFile file{.name = result.workload, .failure = result.failure, .notes = result.notes};
  const std::vector<Figure> standard = standard_figures(result);
  file.notes.figures.insert(file.notes.figures.begin(), standard.begin(), standard.end());
  take_summary(file, Json::parse(result_json(result)));
  return file;
}

std::string result_file_text(const ResultFile& file) {
  Json rest{{"name", file.name}, {"failure", file.failure}};
  put_notes(rest, file.notes);
  return fmt::format(R"({{"format":"{}","format_version":{},"summary":{},"detail":{},{})", kFormat,
                     kResultFileVersion, file.summary, file.detail.empty() ? "null" : file.detail,
                     text_of(rest).substr(1));
}

ResultFile read_result_file(const fs::path& path) {
  const Json json = parse(path);
  try {
    if (const Json& version = json.at("format_version"); version != kResultFileVersion) {
      refuse_file(path,
                  fmt::format("its format is version {}, and this program reads version {}. Use "
                              "the program that wrote it, or repeat the run",
                              text_of(version), kResultFileVersion));
    }
    ResultFile file{.name = path.string(), .failure = json.at("failure"), .notes = notes_in(json)};
    take_summary(file, json.at("summary"));
    if (!json.at("detail").is_null()) file.detail = text_of(json.at("detail"));
    return file;
  } catch (const Json::exception& error) {
    refuse_file(path, fmt::format("it is damaged ({}). Repeat the run", error.what()));
  }
}

std::vector<ResultFile> read_result_files(std::span<const fs::path> paths) {
  std::vector<ResultFile> files;
  for (const fs::path& path : paths) {
    files.push_back(read_result_file(path));
    if (paths.size() > kMostDetailedRuns) std::string{}.swap(files.back().detail);
  }
  return files;
}

}  // namespace heapling
