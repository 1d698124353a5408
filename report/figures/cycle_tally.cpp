#include "heapling/report/figures/cycle_tally.h"

namespace heapling {
namespace {

void add_forecast(ForecastTotals& totals, const CycleEnded& cycle) {
  if (!cycle.cause.forecast) return;
  ++totals.count;
  totals.expected.cycle_time += cycle.cause.forecast->cycle_time;
  totals.expected.consumed += cycle.cause.forecast->consumed;
  totals.duration += cycle.duration;
  totals.consumed += cycle.consumed;
}

}  // namespace

void CycleTally::on(const Event& event) {
  if (const auto* phase = std::get_if<PhaseEnded>(&event)) {
    if (is_pause(phase->phase)) pauses.add(phase->duration);
  } else if (const auto* cycle = std::get_if<CycleEnded>(&event)) {
    CycleTotals& totals = groups[cycle->outcome()];
    ++totals.count;
    ++totals.causes[name_of(cycle->cause)];
    totals.duration += cycle->duration;
    totals.copied += cycle->copied;
    add_forecast(totals.forecasts, *cycle);
  }
}

std::uint64_t CycleTally::count(CycleKind group) const {
  return groups.contains(group) ? groups.at(group).count : 0;
}

}  // namespace heapling
