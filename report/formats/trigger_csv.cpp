#include "heapling/report/formats/trigger_csv.h"

#include <fmt/format.h>

#include <string>

#include "heapling/report/terminal/table.h"

namespace heapling {
namespace {

std::string cell(Seconds time) { return fmt::format("{:.6f}", time.count()); }
std::string cell(Bytes size) { return std::to_string(size.count); }
std::string cell(unsigned count) { return std::to_string(count); }
std::string cell(bool yes) { return yes ? "yes" : "no"; }
std::string cell(double bytes) { return fmt::format("{:.3f}", bytes / as_double(1_MiB)); }
std::string cell(BytesPerSecond rate) { return cell(rate.value); }
std::string cell(std::string_view text) { return csv_cell(text); }

template <class T>
std::string cell(const std::optional<T>& figure) {
  return figure ? cell(*figure) : "";
}

// Calls visit(heading, figure) for each column.
template <class Visit>
void for_each_column(const Evaluation& row, Visit visit) {
  visit("now_s", row.now);
  visit("capacity_b", row.capacity);
  visit("available_b", row.available);
  visit("allocated_b", row.allocated);
  visit("min_free_b", row.min_free);
  visit("learned", row.learned);
  visit("average_rate_mib_s", row.average_rate);
  visit("allocatable_b", row.allocatable);
  visit("average_cycle_s", row.average_cycle);
  visit("fast_predicted_cycle_s", row.fast_predicted_cycle);
  visit("fast_sample_b", row.fast_bytes);
  visit("fast_rate_mib_s", row.fast_rate);
  visit("surge_rate_mib_s", row.surge_rate);
  visit("surge_consumption_b", row.surge_consumption);
  visit("acceleration_mib_s2", row.acceleration);
  visit("predicted_cycle_s", row.predicted_cycle);
  visit("planned_cycle_s", row.planned_cycle);
  visit("average_runway_s", row.average_runway);
  visit("spiking", row.spiking);
  visit("slow_rate_mib_s", row.slow_rate);
  visit("slow_runway_s", row.slow_runway);
  visit("rule", row.rule);
}

}  // namespace

TriggerCsv::TriggerCsv(std::ostream& out) : out_{out} {
  out_ << "cycle,kind";
  for_each_column({}, [&](const char* heading, const auto&) { out_ << ',' << heading; });
  out_ << '\n';
}

void TriggerCsv::on(const Event& event) {
  const auto* record = std::get_if<TriggersEvaluated>(&event);
  if (record == nullptr) return;
  for (const Evaluation& row : record->rows) {
    out_ << std::to_string(record->cycle) << ',' << name_of(record->kind);
    for_each_column(row, [&](const char*, const auto& figure) { out_ << ',' << cell(figure); });
    out_ << '\n';
  }
}

}  // namespace heapling
