// output.h: a file that a run writes. To add one, write its file and list it here.
//
// An output is opened before the heap is made and committed after it has gone, however the run
// ended. So it hears every event, and none while it commits.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "heapling/lab/run/experiment.h"
#include "heapling/report/figures/run_result.h"

namespace heapling {

class Output {
 public:
  virtual ~Output() = default;

  // Before any share starts, and after all have ended. The calling thread is not attached.
  virtual void begin(Heap& /*heap*/) {}
  virtual void end(Heap& /*heap*/) {}
  // Once between those two, after the last request, while the shares still hold their data.
  virtual void inspect(Heap& /*heap*/) {}
  // After end(), before any output commits.
  virtual void add_notes(RunNotes& /*notes*/) {}
  virtual void commit(const RunResult& result) = 0;  // throws OutputError
};

struct OutputKind {
  std::string option;
  std::string help;
  // Throws OutputError.
  std::function<std::unique_ptr<Output>(const std::filesystem::path&, const Experiment&)> open;
  // With either, sampling is on by default. With the first, it cannot be turned off.
  bool needs_samples = false;
  bool shows_samples = false;
};

template <class Kind>
std::unique_ptr<Output> open_output(const std::filesystem::path& path,
                                    const Experiment& experiment) {
  return std::make_unique<Kind>(path, experiment);
}

OutputKind gc_log_output();
OutputKind triggers_output();
OutputKind result_output();
OutputKind report_output();
OutputKind jfr_output();
OutputKind pprof_output();
OutputKind sites_output();
OutputKind trace_output();
OutputKind heap_snapshot_output();
// Not a file, but the terminal. Throws std::invalid_argument if there is none.
std::unique_ptr<Output> watch_output(const Experiment& experiment);
// Nor is this: it adds biographies to the result. It turns on what it needs in the experiment.
// Throws std::invalid_argument for a subject that is not TYPE[:N], sample[:N] or eventful.
std::unique_ptr<Output> follow_output(const std::vector<std::string>& subjects,
                                      Experiment& experiment);
// Those that choose what --jfr records.
Options recording_options(Experiment& experiment);

inline std::vector<OutputKind> output_kinds() {
  return {report_output(), result_output(), gc_log_output(), triggers_output(),     jfr_output(),
          pprof_output(),  sites_output(),  trace_output(),  heap_snapshot_output()};
}

}  // namespace heapling
