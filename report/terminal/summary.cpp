#include "heapling/report/terminal/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapling/report/terminal/table.h"
#include "heapling/support/settings/setting_table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t kMostTypes = 10;
constexpr std::size_t kMostSites = 5;

// How much of `amount` there was to each second; 0 if no time passed.
double per_second(double amount, Seconds span) {
  return span > Seconds{} ? amount / span.count() : 0;
}

std::string spread(const TimeHistogram& times) {
  return fmt::format("median {}, 99% within {}, 99.9% within {}, longest {}",
                     rounded_text(times.quantile(0.5)), rounded_text(times.quantile(0.99)),
                     rounded_text(times.quantile(0.999)), rounded_text(times.longest()));
}

std::string heading(const RunResult& result) {
  const Settings& settings = result.settings;
  const std::string collector =
      settings.is_concurrent()
          ? fmt::format("{} mode, {} heuristics", find_setting("mode").print(settings),
                        result.heuristics)
          : fmt::format("collector {}", settings.collector.text());
  const std::string limit = rounded_text(settings.max_size);
  const std::string heap =
      settings.growth_percent ? "a heap that sizes itself up to " + limit : limit + " heap";
  std::string text =
      fmt::format("{} on {}{}: {}, {}\n", result.workload,
                  result.fibers == 0 ? "" : counted(result.fibers, "fiber") + " over ",
                  counted(result.threads, "thread"), heap, collector);
  if (settings.schedule)
    text += fmt::format("Schedule {}: all times are virtual.\n", *settings.schedule);
  if (result.ending != Ending::kDone)
    text += "The run ended early; these figures are up to then.\n";
  return text + "\n";
}

Lines throughput(const RunResult& result) {
  const std::uint64_t requests = result.latency.count();
  if (requests == 0) return {"no request was timed"};
  const double rate = per_second(static_cast<double>(requests), result.elapsed);
  return {fmt::format("{} a second ({} in {})", figure_text(rate, ""), counted(requests, "request"),
                      rounded_text(result.elapsed))};
}

Lines latency(const RunResult& result) {
  if (result.latency.count() == 0) return {};
  Lines lines{spread(result.latency)};
  if (result.rate > 0) {
    lines.push_back(fmt::format("counted from when each was due, at {} a second for each {}",
                                result.rate, result.fibers == 0 ? "thread" : "fiber"));
  }
  return lines;
}

Lines checksum(const RunResult& result) {
  if (!result.checksum) return {};
  return {fmt::format("{:016x}", *result.checksum)};
}

Lines achieved(const RunResult& result) {
  std::vector<TableRow> rows{{"", "asked", "achieved"}};
  for (const Figure& figure : result.notes.figures) {
    rows.push_back({figure.label, figure.asked ? figure_text(*figure.asked, figure.unit) : "",
                    figure_text(figure.value, figure.unit)});
  }
  return rows.size() == 1 ? Lines{} : table_lines(rows, "<>>");
}

Lines memory(const RunResult& result) {
  const Statistics& statistics = result.statistics;
  const Bytes allocated = statistics.total.allocated;
  Lines lines{
      fmt::format("{} allocated, at {}/s over the whole {}", rounded_text(allocated),
                  rounded_text(to_bytes(per_second(as_double(allocated), statistics.uptime))),
                  rounded_text(statistics.uptime))};
  const std::string live =
      fmt::format("{} live at the last {}; ", rounded_text(statistics.live),
                  result.settings.is_concurrent() ? "marking" : "full collection");
  lines.push_back(fmt::format("{}the process peaked at {}", statistics.live == Bytes{} ? "" : live,
                              rounded_text(result.max_rss)));
  return lines;
}

std::string stopped_cycles_note(CollectorName collector) {
  if (collector == "serial") {
    return "Each is one pause. A young one copies the nursery, and a full one compacts the heap.";
  }
  if (collector == "ref-count") {
    return "Each is one pause. A major one updates the counts, and a full one is the backup trace.";
  }
  return "Each is one pause, which holds every mutator until it ends.";
}

Lines cycles(const RunResult& result) {
  const CycleTally& tally = result.cycles;
  if (result.settings.collector == "none") return {"none: this collector never frees anything"};
  if (tally.groups.empty()) return {"none ended; try more --requests or a smaller --heap"};
  std::vector<TableRow> rows{{"kind", "count", "mean time", "copied", "started by"}};
  for (const auto& [group, totals] : tally.groups) {
    rows.push_back({std::string{name_of(group)}, grouped(totals.count),
                    rounded_text(totals.duration / totals.count), rounded_text(totals.copied),
                    by_frequency(totals.causes)});
  }
  Lines lines = table_lines(rows, "<>>><");
  if (!result.settings.is_concurrent()) {
    lines.push_back(stopped_cycles_note(result.settings.collector));
    return lines;
  }
  if (tally.count(CycleKind::kPromotion) != 0) {
    lines.emplace_back("A promotion relabels the young generation old, and copies nothing.");
  }
  if (tally.count(CycleKind::kDegenerated) + tally.count(CycleKind::kFull) != 0) {
    lines.emplace_back("Degenerated and full cycles hold every mutator until they end.");
  }
  return lines;
}

Lines forecasts(const RunResult& result) {
  std::vector<TableRow> rows{{"kind", "time forecast", "taken", "memory forecast", "consumed"}};
  for (const auto& [group, totals] : result.cycles.groups) {
    const ForecastTotals& sum = totals.forecasts;
    if (sum.count == 0) continue;
    rows.push_back({std::string{name_of(group)}, rounded_text(sum.expected.cycle_time / sum.count),
                    rounded_text(sum.duration / sum.count),
                    rounded_text(sum.expected.consumed / sum.count),
                    rounded_text(sum.consumed / sum.count)});
  }
  if (rows.size() == 1) return {};
  Lines lines = table_lines(rows, "<>>>>");
  lines.emplace_back("Means for one cycle. Forecasts include a safety margin.");
  return lines;
}

Lines pauses(const RunResult& result) {
  const TimeHistogram& times = result.cycles.pauses;
  if (times.count() == 0) return {};
  return {fmt::format("{}, taking {} or {:.2f}% of the run", grouped(times.count()),
                      rounded_text(times.total()),
                      100 * per_second(times.total().count(), result.statistics.uptime)),
          spread(times)};
}

Lines collector(const RunResult& result) {
  const Statistics& statistics = result.statistics;
  if (statistics.collecting == Seconds{}) return {};
  if (!result.settings.is_concurrent()) {
    return {fmt::format("worked for {}; mutators waited {} for memory, which overlaps the pauses",
                        rounded_text(statistics.collecting),
                        rounded_text(statistics.total.stalled))};
  }
  return {fmt::format("worked for {}; mutators assisted for {} and waited {} for memory",
                      rounded_text(statistics.collecting), rounded_text(statistics.total.assisting),
                      rounded_text(statistics.total.stalled))};
}

Lines tlabs(const RunResult& result) {
  const TlabStatistics& tlab = result.statistics.total.tlab;
  const std::string outside =
      fmt::format("{} outside a TLAB ({})", counted(tlab.outside, "allocation"),
                  rounded_text(tlab.outside_bytes));
  if (tlab.refills == 0) return {"none used", outside};
  return {fmt::format("{} of {} on average", counted(tlab.refills, "refill"),
                      rounded_text(result.mean_tlab())),
          fmt::format("{:.2f}% wasted: {} in tails at refills, {} at cycles and thread ends",
                      tlab.waste_percent(), rounded_text(tlab.refill_waste),
                      rounded_text(tlab.gc_waste)),
          outside};
}

TableRow estimate_row(const std::string& name, const Amount& amount, Bytes truth) {
  const auto text = [](double bytes) { return rounded_text(to_bytes(bytes)); };
  const std::string interval = text(amount.bytes.low()) + " to " + text(amount.bytes.high());
  return {name, grouped(amount.samples), text(amount.bytes.value),
          amount.samples == 0 ? "" : interval, truth == Bytes{} ? "" : rounded_text(truth)};
}

Lines samples(const RunResult& result) {
  const std::optional<Bytes> interval = result.settings.sample_interval;
  if (!interval) return {};
  if (result.types.empty()) return {"none fell; try a smaller --sample-interval"};
  std::vector<TableRow> rows{{"type", "samples", "estimated", "95% interval", "true"}};
  Tally rest;
  for (const ProfileRow& type : result.types) {
    if (rows.size() <= kMostTypes) {
      const auto own = result.counted.find(type.type);
      rows.push_back(estimate_row(type.type, type.allocated,
                                  own == result.counted.end() ? type.exact_bytes : own->second));
    } else {
      rest += type;
    }
  }
  if (result.types.size() > kMostTypes) {
    rows.push_back(estimate_row(fmt::format("{} more", result.types.size() - kMostTypes),
                                rest.allocated, rest.exact_bytes));
  }
  rows.push_back(estimate_row("all", result.sampled(), result.statistics.total.allocated));
  Lines lines = table_lines(rows, "<>>>>");
  lines.push_back(fmt::format("With {}, the estimate of all is off by {:+.2f}%.",
                              *interval == Bytes{} ? "every allocation sampled"
                                                   : "one sample to " + rounded_text(*interval),
                              result.sampling_error_percent()));
  return lines;
}

// The largest sites, by what they allocated or by what of that is live.
Lines sites(const RunResult& result, Amount Tally::* amount) {
  std::vector<ProfileRow> largest = result.profile.by_site();
  std::ranges::stable_sort(largest, std::greater{},
                           [&](const Tally& site) { return (site.*amount).bytes.value; });
  const bool with_truth = result.profile.exact && amount == &Tally::allocated;
  std::vector<TableRow> rows{
      {"site", "samples", "estimated", "95% interval", with_truth ? "true" : ""}};
  for (const ProfileRow& site : largest) {
    if (rows.size() > kMostSites || (site.*amount).samples == 0) break;
    rows.push_back(estimate_row(site_name(site, kWidestFunction), site.*amount,
                                with_truth ? site.exact_bytes : 0_B));
  }
  return rows.size() == 1 ? Lines{} : table_lines(rows, "<>>>>");
}

std::string section(std::string_view title, const Lines& lines) {
  std::string text;
  for (const std::string& line : lines)
    text += fmt::format("{:<12}{}\n", text.empty() ? title : "", line);
  return text;
}

}  // namespace

std::string biography_text(const Biography& biography) {
  std::string text = biography.title + "\n";
  for (const Biography::Entry& entry : biography.entries) {
    text += fmt::format("{:10.3f} ms  {}\n", 1e3 * entry.time.count(), entry.text);
  }
  return text;
}

std::string summary_text(const RunResult& result) {
  return heading(result) + section("Throughput", throughput(result)) +
         section("Latency", latency(result)) + section("Checksum", checksum(result)) +
         section("Mutator", achieved(result)) + section("Memory", memory(result)) +
         section("Cycles", cycles(result)) + section("Forecasts", forecasts(result)) +
         section("Pauses", pauses(result)) + section("Collector", collector(result)) +
         section("TLABs", tlabs(result)) + section("Samples", samples(result)) +
         section("Allocated", sites(result, &Tally::allocated)) +
         section("Still live", sites(result, &Tally::live));
}

}  // namespace heapling
