// cycle_tally.h: a run's cycles and pauses, added up from its events.
//
// Each cycle is in exactly one group, and the memory used does not grow with their number.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "heapling/report/figures/histogram.h"
#include "heapling/support/events/events.h"

namespace heapling {

// Over the cycles that began with a forecast.
struct ForecastTotals {
  std::uint64_t count = 0;
  Forecast expected{};
  Seconds duration{};
  Bytes consumed{};
};

struct CycleTotals {
  std::uint64_t count = 0;
  Seconds duration{};
  Bytes copied{};
  std::map<std::string_view, std::uint64_t> causes{};
  ForecastTotals forecasts{};
};

struct CycleTally final : Listener {
  std::map<CycleKind, CycleTotals> groups{};  // by outcome
  TimeHistogram pauses{};

  void on(const Event& event) override;
  std::uint64_t count(CycleKind group) const;
};

}  // namespace heapling
