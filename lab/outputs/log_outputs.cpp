// --gc-log and --triggers
#include "heapling/heapling.h"
#include "heapling/lab/outputs/output.h"
#include "heapling/report/files/output_file.h"
#include "heapling/report/formats/gc_log.h"
#include "heapling/report/formats/trigger_csv.h"

namespace heapling {
namespace {

// A listener that writes to its file as the events come.
template <class Log>
class LogOutput final : public Output {
 public:
  template <class... Arguments>
  explicit LogOutput(const std::filesystem::path& path, const Arguments&... arguments)
      : file_{path}, log_{file_.stream(), arguments...} {}

  void begin(Heap& heap) override { heap.add_listener(log_); }
  void commit(const RunResult& /*result*/) override { file_.commit(); }

 private:
  OutputFile file_;
  Log log_;
};

}  // namespace

OutputKind gc_log_output() {
  return {"--gc-log", "every phase of every cycle, in HotSpot's format",
          [](const std::filesystem::path& path, const Experiment& experiment) {
            return std::make_unique<LogOutput<GcLog>>(path, experiment.resolved_settings(),
                                                      experiment.heap.heuristics());
          }};
}

OutputKind triggers_output() {
  return {"--triggers", "the evaluations that led to each cycle, as CSV",
          [](const std::filesystem::path& path, const Experiment& /*experiment*/) {
            return std::make_unique<LogOutput<TriggerCsv>>(path);
          }};
}

}  // namespace heapling
