// --sites
#include "heapling/heapling.h"
#include "heapling/lab/outputs/output.h"
#include "heapling/report/figures/site_bytes.h"
#include "heapling/report/files/output_file.h"

namespace heapling {
namespace {

// With --throttle it runs a recording of its own, and adds up the weights of its samples.
class SitesOutput final : public Output, private RecordingSink {
 public:
  SitesOutput(const std::filesystem::path& path, const Experiment& experiment)
      : file_{path}, options_{experiment.recording} {}

  void begin(Heap& heap) override {
    if (options_) recording_.emplace(heap, *options_, static_cast<RecordingSink&>(*this));
  }
  void end(Heap& /*heap*/) override { recording_.reset(); }
  void commit(const RunResult& result) override {
    file_.stream() << site_bytes_csv(site_bytes_of(result, {.rows = recorded_.rows()}));
    file_.commit();
  }

 private:
  void begin(const RecordingStart& /*start*/) override {}

  void write(const RecordedEvent& event) override {
    const auto* sample = std::get_if<AllocationEvent>(&event);
    if (sample == nullptr || sample->kind != EventType::kAllocationSample) return;
    recorded_.tally_for(*sample).allocated.bytes.value += as_double(sample->weight);
  }

  OutputFile file_;
  std::optional<RecordingOptions> options_;
  SiteTable recorded_;
  std::optional<Recording> recording_;
};

}  // namespace

OutputKind sites_output() {
  return {"--sites", "each site's bytes as CSV: true, by the sampler, and by --throttle if given",
          open_output<SitesOutput>};
}

}  // namespace heapling
