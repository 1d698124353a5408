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
  std::size_t count = shown.load(kRelaxed);
  for (std::size_t i = count; i < regions.all().size(); ++i) {
    if (surveyed(regions.all()[i].use) == Region::Use::kFree) continue;
    count = std::min(std::bit_ceil(i + 1), regions.all().size());
    shown.store(count, kRelaxed);
  }
  event.regions.reserve(count);
  Region* head = regions.all().data();
  for (Region& region : regions.all().first(count)) {
    const Region::Use use = surveyed(region.use);
    RegionView& view = event.regions.emplace_back();
    if (use == Region::Use::kFree) continue;
    if (use != Region::Use::kContinuation) head = &region;
    const auto up_to = [&](Words end) {
      const Words inside =
          std::min(end - std::min<Words>(end, region.begin), regions.region_words());
      return static_cast<float>(inside) / static_cast<float>(regions.region_words());
    };
    view = {.used = true,
            .humongous = surveyed(head->use) == Region::Use::kHumongous,
            .old = (region.state() & state::kOld) != 0,
            .collecting = (region.state() & state::kCollectionSet) != 0,
            .marking = (region.state() & state::kSnapshot) != 0,
            .age = surveyed(head->age),
            .fill = up_to(head->used_end())};
    if (!surveyed(head->marked)) continue;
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
