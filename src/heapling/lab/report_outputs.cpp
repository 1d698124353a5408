// --result and --report
#include "heapling/lab/output.h"
#include "heapling/report/output_file.h"
#include "heapling/report/report_page.h"

namespace heapling {
namespace {

class ResultOutput final : public Output {
 public:
  using Render = std::string (*)(const ResultFile&);

  ResultOutput(const std::filesystem::path& path, Render render) : file_{path}, render_{render} {}

  void commit(const RunResult& result) override {
    file_.stream() << render_(result_file_of(result)) << '\n';
    file_.commit();
  }

 private:
  OutputFile file_;
  Render render_;
};

auto opener(ResultOutput::Render render) {
  return [render](const std::filesystem::path& path, const Experiment& /*experiment*/) {
    return std::make_unique<ResultOutput>(path, render);
  };
}

}  // namespace

OutputKind result_output() {
  return {"--result", "all that the report command needs, as JSON", opener(result_file_text)};
}

OutputKind report_output() {
  return {"--report", "what the heap did, as one HTML page that works offline",
          opener([](const ResultFile& file) { return report_html({&file, 1}); }), true};
}

}  // namespace heapling
