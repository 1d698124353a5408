// --jfr, --pprof, --trace and --heap-snapshot
#include "heapling/heapling.h"
#include "heapling/lab/outputs/output.h"
#include "heapling/writers.h"

namespace heapling {
namespace {

namespace fs = std::filesystem;

class JfrOutput final : public Output {
 public:
  JfrOutput(const fs::path& path, const Experiment& experiment)
      : writer_{path}, options_{experiment.recording.value_or(RecordingOptions::standard())} {}

  void begin(Heap& heap) override { recording_.emplace(heap, options_, writer_); }
  void end(Heap& /*heap*/) override { recording_.reset(); }
  void commit(const RunResult& /*result*/) override { writer_.commit(); }

 private:
  JfrWriter writer_;
  RecordingOptions options_;
  std::optional<Recording> recording_;
};

class PprofOutput final : public Output {
 public:
  PprofOutput(const fs::path& path, const Experiment& /*experiment*/) : file_{path} {}

  void commit(const RunResult& result) override {
    write_pprof(file_.stream(), result.profile);
    file_.commit();
  }

 private:
  OutputFile file_;
};

class TraceOutput final : public Output {
 public:
  TraceOutput(const fs::path& path, const Experiment& /*experiment*/) : writer_{path} {}

  void begin(Heap& heap) override { heap.add_listener(writer_); }
  void commit(const RunResult& /*result*/) override { writer_.commit(); }

 private:
  TraceWriter writer_;
};

class SnapshotOutput final : public Output {
 public:
  SnapshotOutput(const fs::path& path, const Experiment& /*experiment*/) : file_{path} {}

  void inspect(Heap& heap) override { graph_ = heap.graph(); }
  void commit(const RunResult& /*result*/) override {
    if (!graph_) throw OutputError{"--heap-snapshot is not written: the heap could not be walked"};
    write_heap_snapshot(file_.stream(), *graph_);
    file_.commit();
  }

 private:
  OutputFile file_;
  std::optional<HeapGraph> graph_;
};

}  // namespace

OutputKind jfr_output() {
  return {"--jfr", "a recording, for the JDK's jfr tool", open_output<JfrOutput>};
}

OutputKind pprof_output() {
  return {"--pprof", "the heap profile, for go tool pprof", open_output<PprofOutput>, true};
}

OutputKind trace_output() {
  return {"--trace", "a timeline of cycles and pauses, for Perfetto", open_output<TraceOutput>};
}

OutputKind heap_snapshot_output() {
  return {"--heap-snapshot", "the objects reachable at the end, for Chrome DevTools",
          open_output<SnapshotOutput>};
}

Options recording_options(Experiment& experiment) {
  const auto recording = [&experiment]() -> RecordingOptions& {
    if (!experiment.recording) experiment.recording = RecordingOptions::standard();
    return *experiment.recording;
  };
  return {{"Sampling", "--throttle", "RATE",
           "the most allocation samples that --jfr records: 150/s, 0/s, 1/ns, or off for all",
           [recording](const std::string& rate) {
             try {
               recording().enable(EventType::kAllocationSample, rate);
             } catch (const std::invalid_argument& error) {
               throw std::invalid_argument{std::string{"--throttle: "} + error.what()};
             }
           }},
          {"Sampling", "--tlab-events", "",
           "have --jfr record every new TLAB and every allocation outside one",
           [recording](const std::string&) {
             recording().enable(EventType::kNewTlab).enable(EventType::kOutsideTlab);
           }}};
}

}  // namespace heapling
