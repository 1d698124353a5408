#include "heapling/gc/survey.h"

#include <algorithm>

#include "heapling/gc/collector.h"

namespace heapling::core {

void Surveyor::survey(Collector& gc, std::optional<Phase> during) {
  std::atomic<Seconds>& last = last_.at(during ? static_cast<std::size_t>(*during) + 1 : 0);
  const Seconds now = gc.scheduler.now();
  if (now - last.load(std::memory_order_relaxed) < gc.events.survey_interval()) return;
  last.store(now, std::memory_order_relaxed);

  RegionsSurveyed event{now, during, gc.regions.usage(), gc.regions.taken_by_mutators()};
  event.regions.reserve(gc.regions.all().size());
  Region* head = gc.regions.all().data();
  for (Region& region : gc.regions.all()) {
    const Region::Use use = surveyed(region.use);
    RegionView& view = event.regions.emplace_back();
    if (use == Region::Use::kFree) continue;
    if (use != Region::Use::kContinuation) head = &region;
    const auto up_to = [&](Words end) {
      const Words inside =
          std::min(end - std::min<Words>(end, region.begin), gc.regions.region_words());
      return static_cast<float>(inside) / static_cast<float>(gc.regions.region_words());
    };
    view = {.used = true,
            .humongous = use != Region::Use::kObjects,
            .old = (region.state() & state::kOld) != 0,
            .collecting = (region.state() & state::kCollectionSet) != 0,
            .marking = (region.state() & state::kSnapshot) != 0,
            .age = surveyed(head->age),
            .fill = up_to(head->used_end())};
    if (surveyed(head->marked))
      view.live = up_to(Words{head->begin} + head->live.load(std::memory_order_relaxed));
  }
  gc.events.post(std::move(event));
}

}  // namespace heapling::core
