#include "heapling/gc/concurrent/regulator/survey.h"

#include <algorithm>
#include <bit>

namespace heapling::core {
namespace {

// For what publish() writes (region.h).
template <class T>
T surveyed(T& field) {
  return std::atomic_ref{field}.load(std::memory_order_relaxed);
}

}  // namespace

void Surveyor::survey(std::optional<Phase> during) {
  const Seconds now = scheduler.now();
  if (!events.survey_due(now, during)) return;
  RegionsSurveyed event{now, during, regions.usage(), regions.taken_by_mutators()};
  const std::size_t count = std::min(std::max(least_shown, std::bit_ceil(regions.reached().size())),
                                     regions.all().size());
  event.regions.reserve(count);
  for (Region& region : regions.all().first(count)) {
    RegionView& view = event.regions.emplace_back();
    const State state = region.state();
    if (state == 0) continue;
    Region* head = &region - surveyed(region.place);
    const auto up_to = [&](Words end) {
      const Words inside =
          std::min(end - std::min<Words>(end, region.begin), regions.region_words());
      return static_cast<float>(inside) / static_cast<float>(regions.region_words());
    };
    const bool young = (state & state::kYoung) != 0;
    view = {.used = true,
            .humongous = surveyed(head->humongous),
            .old = (state & state::kOld) != 0,
            .collecting = (state & state::kCollectionSet) != 0,
            .marking = (state & state::kSnapshot) != 0,
            .age = std::max(surveyed(head->given_age), young ? Age{0} : kOldAge),
            .fill = up_to(head->used_end())};
    if (surveyed(head->taken_after) >= regions.markings()) continue;
    if (!view.marking) {
      view.live = up_to(Words{head->begin} + head->live.load(std::memory_order_relaxed));
    } else if (view.humongous) {
      view.live = marker.marks().is_marked({head->begin}) ? view.fill : 0;
    } else {
      const Range own{region.begin, region.begin + regions.region_words()};
      view.live = up_to(own.begin + marker.marks().count(own));
    }
  }
  events.post(std::move(event));
}

}  // namespace heapling::core
