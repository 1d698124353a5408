#include "heapling/report/formats/result_json.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "heapling/support/settings/collector_settings.h"
#include "heapling/support/settings/setting_table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

using Json = nlohmann::ordered_json;

// A time as a count of `unit`, to the nanosecond.
double in(Seconds time, Seconds unit = Seconds{1}) {
  return std::round(time.count() * 1e9) / std::round(unit.count() * 1e9);
}

constexpr Seconds kMillisecond{1e-3};
constexpr Seconds kMicrosecond{1e-6};

Json quantiles(const TimeHistogram& times) {
  return {{"p50", in(times.quantile(0.5), kMicrosecond)},
          {"p99", in(times.quantile(0.99), kMicrosecond)},
          {"p999", in(times.quantile(0.999), kMicrosecond)},
          {"max", in(times.longest(), kMicrosecond)}};
}

Json typed(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  if (const auto count = parse_count(text)) return *count;
  if (const auto size = parse_size(text)) return size->count;
  if (const auto time = parse_time(text)) return time->count();
  return text;
}

Json settings_of(const RunResult& result) {
  Json settings;
  for (const Setting& setting : setting_table()) {
    if (!collector_has(result.settings, setting.name)) continue;
    settings[std::string{setting.name}] = typed(setting.print(result.settings));
  }
  if (result.settings.is_concurrent()) settings["heuristics"] = result.heuristics;
  return settings;
}

Json gc_of(const RunResult& result) {
  Json gc;
  Json causes = Json::object();
  for (std::size_t i = 0; i < kCycleKinds; ++i) {
    const auto group = static_cast<CycleKind>(i);
    gc[std::string{name_of(group)}] = result.cycles.count(group);
  }
  Bytes copied;
  for (const auto& [group, totals] : result.cycles.groups) {
    copied += totals.copied;
    for (const auto& [cause, count] : totals.causes) {
      causes[std::string{name_of(group)}][std::string{cause}] = count;
    }
  }
  const Statistics& statistics = result.statistics;
  gc["abbreviated"] = statistics.cycles.abbreviated;
  gc["young_during_marking"] = statistics.cycles.young_during_marking;
  gc["swept"] = statistics.cycles.swept;
  gc["reuse_during_marking"] = statistics.cycles.reuse_during_marking;
  gc["failed_evacuations"] = statistics.cycles.failed_evacuations;
  gc["causes"] = causes;
  gc["copied_bytes"] = copied.count;
  gc["pauses"] = result.cycles.pauses.count();
  gc["pause_ms"] = in(result.cycles.pauses.total(), kMillisecond);
  gc["pause_us"] = quantiles(result.cycles.pauses);
  gc["assist_ms"] = in(statistics.total.assisting, kMillisecond);
  gc["stall_ms"] = in(statistics.total.stalled, kMillisecond);
  gc["cpu_seconds"] = in(statistics.collecting);
  return gc;
}

Json tlab_of(const RunResult& result) {
  const TlabStatistics& tlab = result.statistics.total.tlab;
  return {{"refills", tlab.refills},
          {"outside", tlab.outside},
          {"waste_percent", tlab.waste_percent()},
          {"mean_size", result.mean_tlab().count}};
}

Json amount_of(const Amount& amount) {
  Json json{{"samples", amount.samples}};
  for (const auto& [unit, estimate] :
       {std::pair{"bytes", amount.bytes}, std::pair{"objects", amount.objects}}) {
    json[fmt::format("estimated_{}", unit)] = std::llround(estimate.value);
    json[fmt::format("low_{}", unit)] = std::llround(estimate.low());
    json[fmt::format("high_{}", unit)] = std::llround(estimate.high());
  }
  return json;
}

Json rows_of(const std::vector<ProfileRow>& rows) {
  Json all = Json::array();
  for (const ProfileRow& row : rows) {
    Json& json = all.emplace_back(Json{{"type", row.type}});
    for (const StackFrame& frame : row.frames) {
      json["frames"].push_back(
          {{"function", frame.function}, {"file", frame.file}, {"line", frame.line}});
    }
    json.update(amount_of(row.allocated));
    json["live"] = amount_of(row.live);
    if (row.exact_objects == 0) continue;
    json["exact_bytes"] = row.exact_bytes.count;
    json["exact_objects"] = row.exact_objects;
  }
  return all;
}

Json sampler_of(const RunResult& result, Bytes interval) {
  return {{"interval", interval.count},
          {"samples", result.sampled().samples},
          {"estimated_bytes", std::llround(result.sampled().bytes.value)},
          {"error_percent", result.sampling_error_percent()},
          {"types", rows_of(result.types)},
          {"sites", rows_of(result.profile.by_site())}};
}

// A spec may have tens of thousands, and an ordered object searches all its keys for each new one.
Json figures_of(const RunResult& result) {
  Json::object_t figures;
  figures.reserve(result.notes.figures.size());
  std::map<std::string_view, Json*> by_name;
  for (const Figure& figure : result.notes.figures) {
    Json*& place = by_name[figure.name];
    if (place == nullptr) place = &figures.emplace_back(figure.name, Json()).second;
    *place = {{"unit", figure.unit},
              {"asked", figure.asked ? Json(*figure.asked) : Json()},
              {"achieved", figure.value}};
  }
  return figures;
}

}  // namespace

std::string result_json(const RunResult& result) {
  constexpr std::array kEndings{"done", "interrupted", "out-of-memory", "broken-heap", "failed"};
  Json json;
  json["workload"] = result.workload;
  json["threads"] = result.threads;
  json["requests"] = result.requests();
  json["checksum"] = result.checksum ? Json(fmt::format("{:016x}", *result.checksum)) : Json();
  json["seconds"] = in(result.elapsed);
  json["latency_us"] = quantiles(result.latency);
  json["format_version"] = kResultFormatVersion;
  json["ending"] = kEndings.at(static_cast<std::size_t>(result.ending));
  json["total_requests"] = result.latency.count();
  json["refused_by_system"] = result.refused_by_system;
  json["command"] = result.command;
  json["fibers"] = result.fibers;
  json["size"] = result.size;
  json["seed"] = result.seed;
  json["rate"] = result.rate;
  json["virtual_time"] = result.settings.schedule.has_value();
  json["uptime_seconds"] = in(result.statistics.uptime);
  json["allocated_bytes"] = result.statistics.total.allocated.count;
  json["live_bytes"] = result.statistics.live.count;
  json["max_rss_bytes"] = result.max_rss.count;
  json["gc"] = gc_of(result);
  json["tlab"] = tlab_of(result);
  if (const auto interval = result.settings.sample_interval) {
    json["sampler"] = sampler_of(result, *interval);
  }
  if (!result.notes.figures.empty()) json["mutator"] = figures_of(result);
  for (const auto& [type, bytes] : result.counted) json["counted_bytes"][type] = bytes.count;
  json["settings"] = settings_of(result);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace heapling
