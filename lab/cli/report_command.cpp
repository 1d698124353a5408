// heapling report: one page from the result files of one run, several, or a sweep.
#include <fmt/format.h>

#include <stdexcept>

#include "heapling/lab/cli/command.h"
#include "heapling/report/files/output_file.h"
#include "heapling/report/page/report_page.h"
#include "heapling/report/terminal/sweep_table.h"
#include "heapling/report/terminal/table.h"

namespace heapling {
namespace {

namespace fs = std::filesystem;

struct ReportRequest {
  std::vector<fs::path> results;
  fs::path page = "report.html";
  std::optional<fs::path> csv;
};

// As when `--report *.json` takes the first result for the page's name.
void refuse_a_result(std::string_view option, const fs::path& output,
                     const ReportRequest& request) {
  std::error_code not_there;
  const auto is_output = [&](const fs::path& path) {
    return fs::equivalent(path, output, not_there);
  };
  if (output.extension() == ".json" || std::ranges::any_of(request.results, is_output)) {
    refuse(option, output.string(), "the name of a file to write, which no result may have");
  }
}

ExitStatus execute(const ReportRequest& request) {
  refuse_a_result("--report", request.page, request);
  std::vector<ResultFile> results = read_result_files(request.results);
  const bool sweep = is_sweep(results);
  if (sweep) {
    order_as_one_sweep(results);
    add_sampling_overhead(results);
  }
  OutputFile page{request.page};
  if (request.csv) {
    refuse_a_result("--csv", *request.csv, request);
    if (!sweep) throw std::invalid_argument{"--csv needs the results of a sweep, and no others"};
    check_distinct({{"--csv", *request.csv}, {"--report", request.page}});
    OutputFile csv{*request.csv};
    csv.stream() << sweep_csv(results);
    csv.commit();
  }
  page.stream() << report_html(results);
  page.commit();
  if (!is_standard_stream(request.page) && !is_standard_stream(request.csv.value_or(""))) {
    if (sweep) print(sweep_table(results));
    print(fmt::format("The report of {} is in {}\n", counted(results.size(), "run"),
                      request.page.string()));
  }
  return ExitStatus::kDone;
}

}  // namespace

Command report_command() {
  auto request = std::make_shared<ReportRequest>();
  return {"report",
          "Make one HTML page of saved results: a run, a comparison or a sweep",
          {{"", "results...", "FILE", "written by --result, or by a sweep",
            [request](const std::string& path) { request->results.emplace_back(path); }},
           {"Outputs", "--report", "FILE", "the page (report.html)",
            [request](const std::string& path) { request->page = path; }},
           {"Outputs", "--csv", "FILE", "a sweep's means and spreads, with a row for each cell",
            [request](const std::string& path) { request->csv = path; }}},
          [request] { return execute(*request); }};
}

}  // namespace heapling
