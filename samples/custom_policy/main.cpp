// A policy of your own, with every command and sample mutator of the heapling program:
//   custom_policy run cache --heuristics runway
//   custom_policy simulate ramp
#include <heapling/lab/main.h>
#include <heapling/samples/mutators.h>

using namespace heapling;

class Runway final : public Policy {
 public:
  using Policy::Policy;

  // Start when what is left would not last three cycles at the average rate.
  Trigger trigger(const Outlook& heap) const override {
    Bytes needed = heap.capacity / 2;  // until a cycle has been timed
    if (heap.cycle && heap.average_rate) needed = *heap.average_rate * (3 * heap.cycle->time());
    if (heap.available >= needed) return {};
    return custom_rule("three-cycles", heap.available, needed);
  }

  // Regions come with the most garbage first. Take those that free more than they cost.
  bool take(const Candidate& region, const CollectionSet& chosen,
            const CollectionSetInputs& heap) const override {
    return region.garbage > region.live && chosen.live + region.live <= heap.max_live;
  }
};

int main(int argc, char** argv) {
  const auto make = [](const Settings& settings) { return std::make_unique<Runway>(settings); };
  return heapling::main(argc, argv,
                        {.mutators = samples::all(),
                         .policies = {{"runway", "keeps three cycles' worth of memory", make}}});
}
