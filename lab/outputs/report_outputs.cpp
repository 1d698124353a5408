// --result and --report
#include "heapling/heapling.h"
#include "heapling/lab/outputs/output.h"
#include "heapling/report/files/output_file.h"
#include "heapling/report/formats/run_detail.h"
#include "heapling/report/page/report_page.h"

namespace heapling {
namespace {

class ResultOutput final : public Output {
 public:
  using Render = std::string (*)(const ResultFile&);

  ResultOutput(const std::filesystem::path& path, const Experiment& experiment, Render render)
      : file_{path}, timeline_{experiment.resolved_settings()}, render_{render} {}

  void begin(Heap& heap) override { heap.add_listener(timeline_); }
  void commit(const RunResult& result) override {
    ResultFile saved = result_file_of(result);
    saved.detail = detail_json(result, timeline_);
    file_.stream() << render_(saved) << '\n';
    file_.commit();
  }

 private:
  OutputFile file_;
  Timeline timeline_;
  Render render_;
};

auto opener(ResultOutput::Render render) {
  return [render](const std::filesystem::path& path, const Experiment& experiment) {
    return std::make_unique<ResultOutput>(path, experiment, render);
  };
}

}  // namespace

OutputKind result_output() {
  return {"--result", "all that the report command needs, as JSON", opener(result_file_text)};
}

OutputKind report_output() {
  return {.option = "--report",
          .help = "what the heap did, as one HTML page that works offline",
          .open = opener([](const ResultFile& file) { return report_html({&file, 1}); }),
          .shows_samples = true};
}

}  // namespace heapling
