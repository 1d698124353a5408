#include "heapling/lab/run/search.h"

#include <fmt/format.h>

#include <chrono>

#include "heapling/lab/run/run.h"
#include "heapling/report/terminal/table.h"

namespace heapling {

bool needs_search(const Experiment& experiment) {
  const Settings settings = wanted_settings(experiment.heap);
  return settings.broken_barrier != Barrier::kNone && !settings.schedule;
}

std::optional<RunResult> search_schedules(Experiment& experiment) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kPatience{10};
  Experiment attempt = experiment;
  attempt.give_up_at = Clock::now() + kPatience;
  std::uint64_t tried = 0;
  while (Clock::now() < attempt.give_up_at) {
    attempt.heap.settings.schedule = ++tried;
    RunResult result = run_experiment(attempt);
    if (result.ending == Ending::kDone) continue;
    experiment.heap.settings.schedule = tried;
    return result;
  }
  complain(fmt::format(
      "nothing was lost in {} seconds of search ({}). This mutator may never need that barrier, or "
      "only in a smaller --heap; shuffle needs them all.",
      kPatience.count(), counted(tried, "schedule")));
  return {};
}

}  // namespace heapling
