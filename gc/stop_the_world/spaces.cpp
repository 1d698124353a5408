#include "heapling/gc/stop_the_world/spaces.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "heapling/support/errors.h"
#include "heapling/support/platform/mapping.h"

namespace heapling::core {

Spaces::Spaces(const Settings& settings)
    : memory_(settings.max_size),
      region_words_(words_in(settings.region_size)),
      always_(settings.records_history() ? state::kWatched : 0),
      gaps_(memory_.size() / region_words_),
      committed_(gaps_.size(), settings.pretouch),
      committed_count_(settings.pretouch ? gaps_.size() : 0) {
  if (settings.pretouch) touch(memory_.bytes());
}

SpaceRecord& Spaces::add(std::string name, Bytes size, SpaceKind kind) {
  const Words begin = spaces_.empty() ? memory_.begin() : spaces_.back().bounds.end;
  SpaceRecord& space = spaces_.emplace_back(std::move(name), kind, Range{});
  set_bounds(space, {begin, begin + (words_in(size) / kGranuleWords * kGranuleWords)});
  if (kind == SpaceKind::kLogged) {
    // The fast path also tests the two objects' states, and they may be in any space.
    always_ = state::kWatched;
    for (SpaceRecord& each : spaces_) set_bounds(each, each.bounds);
  }
  return space;
}

void Spaces::set_bounds(SpaceRecord& space, Range bounds) {
  if (bounds.begin != space.bounds.begin) space.top = bounds.begin;
  if (bounds.begin < memory_.begin() || bounds.end > memory_.begin() + memory_.size() ||
      bounds.end < space.top || (bounds.begin | bounds.end) % kGranuleWords != 0) {
    throw UsageError{fmt::format(
        "the space '{}' must lie within the heap, keep its objects, and begin and end at multiples "
        "of 32 KiB. Do the sizes given to add_space() add up to more than heap_size()?",
        space.name)};
  }
  space.bounds = bounds;
  // By kind: the bits that send the stores which it logs to the barrier's slow path.
  constexpr std::array<State, 4> kStates{0, state::kYoung, state::kOld | state::kGuarded,
                                         state::kGuarded};
  set_state(static_cast<Offset>(bounds.begin), bounds.size(),
            kStates.at(static_cast<std::size_t>(space.kind)) | always_);
}

void Spaces::for_each_region(Range range, auto visit) const {
  const Words end = range.end - memory_.begin();
  for (Words at = range.begin - memory_.begin(); at < end;) {
    const std::size_t number = at / region_words_;
    const Words next = std::min(end, (number + 1) * region_words_);
    visit(number, next - at);
    at = next;
  }
}

void Spaces::count_gap(SpaceRecord& space, Range gap, int sign) {
  space.gaps += sign * gap.size();
  for_each_region(gap, [&](std::size_t number, Words words) { gaps_[number] += sign * words; });
}

void Spaces::forget_gaps(SpaceRecord& space) {
  space.gaps = 0;
  for_each_region(space.bounds, [&](std::size_t number, Words) { gaps_[number] = 0; });
}

void Spaces::count_committed(Range range) {
  for_each_region(range, [&](std::size_t number, Words) {
    if (!committed_[number]) ++committed_count_;
    committed_[number] = true;
  });
}

const SpaceRecord* Spaces::at(Words place) const {
  const auto found = std::ranges::find_if(
      spaces_, [&](const SpaceRecord& space) { return space.bounds.contains(place); });
  return found != spaces_.end() ? &*found : nullptr;
}

HeapUsage Spaces::usage() const {
  HeapUsage usage{.committed = bytes_in(committed_count_ * region_words_)};
  for (const SpaceRecord& space : spaces_) {
    (space.kind == SpaceKind::kYoung ? usage.young : usage.old) +=
        bytes_in(space.used().size()) - bytes_in(space.gaps);
  }
  return usage;
}

Extent Spaces::extent_at(Offset place) const {
  const std::size_t number = (place - memory_.begin()) / region_words_;
  const SpaceRecord* space = at(place);
  if (space == nullptr) {
    return {fmt::format("free region {}", number), number, {place, place + Words{1}}, true};
  }
  return {.name = fmt::format("region {} of the {}", number, space->name),
          .region = number,
          .bounds = space->bounds,
          .old = space->kind != SpaceKind::kYoung};
}

std::vector<RegionView> Spaces::survey(std::optional<CycleKind> collecting) const {
  std::vector<RegionView> views(gaps_.size());
  std::vector<Words> filled(gaps_.size());
  for (const SpaceRecord& space : spaces_) {
    const bool old = space.kind != SpaceKind::kYoung;
    for_each_region(space.used(), [&](std::size_t number, Words words) {
      filled[number] += words;
      const Words objects = filled[number] - std::min(filled[number], gaps_[number]);
      views[number] = {
          .used = objects != 0,
          .old = old,
          .collecting = objects != 0 && collecting && (!old || collecting != CycleKind::kYoung),
          .fill = static_cast<float>(objects) / static_cast<float>(region_words_)};
    });
  }
  return views;
}

}  // namespace heapling::core
