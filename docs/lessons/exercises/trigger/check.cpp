// Runs the trigger in the simulator on three loads, beside the adaptive heuristic.
#include <algorithm>

#include "../verdict.h"
#include "heapling/lab/simulator.h"
#include ANSWER

using namespace heapling;

namespace {

class Answer final : public Policy {
 public:
  using Policy::Policy;

  Trigger trigger(const Outlook& heap) const override {
    return ::should_start(heap) ? Trigger{custom_rule("answer")} : Trigger{};
  }
  bool take(const Candidate& region, const CollectionSet& chosen,
            const CollectionSetInputs& heap) const override {
    return region.garbage * 3 > region.live && chosen.live + region.live <= heap.max_live;
  }
};

Load load_of(std::string_view name, Bytes each_second) {
  const BuiltInLoad& load = *std::ranges::find(built_in_loads(), name, &BuiltInLoad::name);
  return load.with_peak(each_second / Seconds{1});
}

void try_scenario(Verdict& verdict, const char* name, const Scenario& scenario) {
  const Settings settings = resolve({.max_size = 256_MiB, .mode = Mode::kSingle, .schedule = 1});
  Answer answer{settings};
  const Simulation yours = simulate(scenario, settings, answer);
  const Simulation adaptive = simulate(scenario, settings, *make_policy(settings));
  verdict.add(yours.stalls == 0 && !yours.out_of_memory && 2 * yours.cycles <= 3 * adaptive.cycles,
              fmt::format("{}: {} stalls in {} cycles; adaptive has {} in {}", name, yours.stalls,
                          yours.cycles, adaptive.stalls, adaptive.cycles));
}

}  // namespace

int main() {
  Verdict verdict;
  try_scenario(verdict, "a crowded heap", {.load = load_of("steady", 200_MiB), .live = 170_MiB});
  try_scenario(verdict, "slow cycles",
               {.load = load_of("steady", 400_MiB), .cycle_time = Seconds{0.18}});
  try_scenario(verdict, "a ramp", {.load = load_of("ramp", 5_GiB)});
  return verdict.announce();
}
