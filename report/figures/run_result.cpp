#include "heapling/report/figures/run_result.h"

#include <fmt/format.h>

namespace heapling {

Bytes RunResult::mean_tlab() const {
  const TlabStatistics& tlab = statistics.total.tlab;
  return tlab.refills == 0 ? Bytes{} : tlab.received / tlab.refills;
}

Amount RunResult::sampled() const {
  Amount total;
  for (const ProfileRow& type : types) total += type.allocated;
  return total;
}

double RunResult::sampling_error_percent() const {
  const double truth = as_double(statistics.total.allocated);
  return truth == 0 ? 0 : 100 * (sampled().bytes.value - truth) / truth;
}

std::vector<Figure> standard_figures(const RunResult& result) {
  std::vector<Figure> figures;
  const auto count = [&](const char* name, const char* label, std::uint64_t value) {
    figures.push_back({name, label, "", static_cast<double>(value)});
  };
  const auto time = [&](const char* name, const char* label, Seconds value) {
    figures.push_back({name, label, "s", value.count()});
  };
  const Statistics& statistics = result.statistics;
  const TlabStatistics& tlab = statistics.total.tlab;
  if (result.elapsed > Seconds{}) {
    const double rate = static_cast<double>(result.latency.count()) / result.elapsed.count();
    figures.push_back({"throughput", "Throughput", "/s", rate});
  }
  if (result.latency.count() != 0) {
    time("latency_p50", "Median latency", result.latency.quantile(0.5));
    time("latency_p99", "99% latency", result.latency.quantile(0.99));
    time("latency_max", "Longest request", result.latency.longest());
  }
  if (statistics.uptime > Seconds{}) {
    const BytesPerSecond rate = statistics.total.allocated / statistics.uptime;
    figures.push_back({"allocation_rate", "Allocation rate", "B/s", rate.value});
  }
  std::uint64_t cycles = 0;
  for (const auto& [group, totals] : result.cycles.groups) cycles += totals.count;
  count("cycles", "Cycles", cycles);
  time("pause_max", "Longest pause", result.cycles.pauses.longest());
  time("collector_time", "Collector's work", statistics.collecting);
  time("stall_time", "Waiting for memory", statistics.total.stalled);
  count("refills", "TLAB refills", tlab.refills);
  figures.push_back({"waste_percent", "TLAB waste", "%", tlab.waste_percent()});
  count("outside", "Allocations outside a TLAB", tlab.outside);
  if (result.settings.sample_interval) count("samples", "Samples", result.sampled().samples);
  return figures;
}

std::string site_name(const ProfileRow& site, std::size_t widest) {
  if (site.frames.empty()) return site.type;
  const auto& [function, file, line] = site.frames.front();
  const std::string name = fmt::format("{} in {}{}", site.type, function.substr(0, widest),
                                       function.size() > widest ? "..." : "");
  if (file.empty()) return name;
  return fmt::format("{} ({}:{})", name, file.substr(file.rfind('/') + 1), line);
}

}  // namespace heapling
