// --gc-log
#include "heapling/heapling.h"
#include "heapling/lab/output.h"
#include "heapling/report/gc_log.h"
#include "heapling/report/output_file.h"

namespace heapling {
namespace {

class GcLogOutput final : public Output {
 public:
  GcLogOutput(const std::filesystem::path& path, const Experiment& experiment)
      : file_{path},
        log_{file_.stream(), experiment.resolved_settings(), experiment.heap.heuristics()} {}

  void begin(Heap& heap) override { heap.add_listener(log_); }
  void commit(const RunResult& /*result*/) override { file_.commit(); }

 private:
  OutputFile file_;
  GcLog log_;
};

}  // namespace

OutputKind gc_log_output() {
  return {"--gc-log", "every phase of every cycle, in HotSpot's format",
          [](const std::filesystem::path& path, const Experiment& experiment) {
            return std::make_unique<GcLogOutput>(path, experiment);
          }};
}

}  // namespace heapling
