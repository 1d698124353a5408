// result_file.h: one run, saved, for a report made later or elsewhere.
//
// A report is made from result files and from nothing else, even when the run has only just ended.
// So `run --report` and `report` cannot disagree.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "heapling/report/figures/run_result.h"

namespace heapling {

// Rises when a key is removed or changes its meaning.
constexpr int kResultFileVersion = 1;
// Past this many runs, a report shows only their figures.
constexpr std::size_t kMostDetailedRuns = 6;

struct ResultFile {
  std::string name{};  // what a comparison calls it
  std::string workload{};
  std::string command{};
  std::string ending{};  // as in --json: "done", "out-of-memory"
  std::string failure{};
  bool refused_by_system = false;
  RunNotes notes{};       // its figures begin with standard_figures()
  std::string summary{};  // JSON: what --json prints
  std::string detail{};   // JSON: the timeline and the profile; may be empty
};

// Without its detail, which run_detail.h makes.
ResultFile result_file_of(const RunResult& result);
// One JSON object, on one line.
std::string result_file_text(const ResultFile& file);

// These throw std::invalid_argument, naming the file and the cause.
ResultFile read_result_file(const std::filesystem::path& path);
// Keeps no `detail` of more than kMostDetailedRuns.
std::vector<ResultFile> read_result_files(std::span<const std::filesystem::path> paths);

}  // namespace heapling
