// --triggers
#include "heapling/heapling.h"
#include "heapling/lab/output.h"
#include "heapling/report/output_file.h"
#include "heapling/report/trigger_csv.h"

namespace heapling {
namespace {

class TriggersOutput final : public Output {
 public:
  explicit TriggersOutput(const std::filesystem::path& path) : file_{path} {}

  void begin(Heap& heap) override { heap.add_listener(csv_); }
  void commit(const RunResult& /*result*/) override { file_.commit(); }

 private:
  OutputFile file_;
  TriggerCsv csv_{file_.stream()};
};

}  // namespace

OutputKind triggers_output() {
  return {"--triggers", "the evaluations that led to each cycle, as CSV",
          [](const std::filesystem::path& path, const Experiment& /*experiment*/) {
            return std::make_unique<TriggersOutput>(path);
          }};
}

}  // namespace heapling
