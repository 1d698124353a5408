// search.h: looks for a schedule under which a missing barrier loses an object.
//
// Each attempt is an ordinary run under --schedule N, so the command that it reports fails the same
// way on any machine.
#pragma once

#include <optional>

#include "heapling/lab/run/experiment.h"
#include "heapling/report/figures/run_result.h"

namespace heapling {

// Whether the experiment removes a barrier and leaves the schedule open.
bool needs_search(const Experiment& experiment);

// Tries schedules from 1 up for ten seconds. Returns the first run that does not end well, and
// leaves its schedule in the experiment; or else says that nothing was lost.
std::optional<RunResult> search_schedules(Experiment& experiment);

}  // namespace heapling
