#include "heapling/report/formats/run_detail.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "heapling/report/formats/numbering.h"
#include "heapling/report/terminal/trigger_text.h"

namespace heapling {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMostStacks = 2000;
constexpr std::size_t kMostNames = 4000;
constexpr std::size_t kLongestName = 200;

// Digits past these would only make the page larger.
double instant(Seconds time) { return std::round(time.count() * 1e7) / 1e7; }
double span(Seconds time) { return std::round(time.count() * 1e9) / 1e9; }

template <class Items, class ToJson>
Json array_of(const Items& items, ToJson to_json) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(to_json(item));
  return array;
}

template <class Item>
std::vector<Item> merged(const Thinned<Item>& one, const Thinned<Item>& other) {
  std::vector<Item> all = one.items();
  const std::vector<Item> more = other.items();
  const auto middle = all.insert(all.end(), more.begin(), more.end());
  std::inplace_merge(all.begin(), middle, all.end(),
                     [](const Item& a, const Item& b) { return a.time < b.time; });
  return all;
}

Json phase_json(const PhaseEnded& phase) {
  return {{"cycle", phase.cycle},
          {"kind", name_of(phase.kind)},
          {"name", name_of(phase.phase)},
          {"start", instant(phase.start)},
          {"duration", span(phase.duration)},
          {"thread", phase.thread}};
}

Json stall_json(const AllocationStalled& stall) {
  return {{"start", instant(stall.start)},
          {"duration", span(stall.duration)},
          {"thread", stall.thread},
          {"request", stall.request.count}};
}

Json cycle_json(const CycleEnded& cycle) {
  Json forecast;
  if (const std::optional<Forecast>& made = cycle.cause.forecast) {
    forecast = {{"duration", span(made->cycle_time)}, {"consumed", made->consumed.count}};
  }
  return {{"number", cycle.cycle},
          {"kind", name_of(cycle.kind)},
          {"start", instant(cycle.start)},
          {"duration", span(cycle.duration)},
          {"rule", name_of(cycle.cause)},
          {"why", describe(cycle.cause)},
          {"degenerated", cycle.degenerated},
          {"before", cycle.before.used().count},
          {"after", cycle.after.used().count},
          {"marked", cycle.marked.count},
          {"copied", cycle.copied.count},
          {"promoted", cycle.promoted.count},
          {"consumed", cycle.consumed.count},
          {"forecast", forecast}};
}

Json with_tlabs(Json json, Bytes desired, const TlabStatistics& tlab) {
  json.update({{"desired", desired.count},
               {"refills", tlab.refills},
               {"outside", tlab.outside},
               {"received", tlab.received.count},
               {"wasted", (tlab.refill_waste + tlab.gc_waste).count}});
  return json;
}

Json thread_json(const Timeline::Thread& thread) {
  const ThreadStatistics& totals = thread.detached.totals;
  const auto point_json = [](const Timeline::TlabPoint& point) {
    return with_tlabs({{"time", instant(point.time)}}, point.desired, point.so_far);
  };
  return with_tlabs({{"id", thread.attached.thread},
                     {"name", thread.attached.name},
                     {"start", instant(thread.attached.time)},
                     {"end", instant(thread.detached.time)},
                     {"allocated", totals.allocated.count},
                     {"assisting", span(totals.assisting)},
                     {"stalled", span(totals.stalled)},
                     {"tlabs", array_of(thread.tlabs.items(), point_json)}},
                    totals.desired_tlab, totals.tlab);
}

Json usage_json(const Timeline& timeline) {
  using Level = Timeline::Level;
  std::vector<Level> levels = merged(timeline.peaks, timeline.troughs);
  const auto twice = std::ranges::unique(
      levels, {}, [](const Level& level) { return std::pair{level.time, level.usage.used()}; });
  levels.erase(twice.begin(), twice.end());
  return array_of(levels, [](const Level& level) -> Json {
    return {{"time", instant(level.time)},
            {"young", level.usage.young.count},
            {"old", level.usage.old.count},
            {"committed", level.usage.committed.count}};
  });
}

Json map_json(const Timeline& timeline) {
  const auto frame_json = [](const Timeline::Frame& frame) -> Json {
    return {{"time", instant(frame.time)},
            {"during", frame.during ? name_of(*frame.during) : ""},
            {"cells", frame.cells},
            {"stride", frame.stride}};
  };
  return {{"regions", timeline.regions},
          {"stride", timeline.stride},
          {"frames", array_of(merged(timeline.timed_frames, timeline.phase_frames), frame_json)}};
}

Json timeline_json(const Timeline& timeline) {
  const auto taken_json = [](const Timeline::Taken& point) -> Json {
    return {{"time", instant(point.time)}, {"bytes", point.so_far.count}};
  };
  return {{"usage", usage_json(timeline)},
          {"taken", array_of(timeline.taken.items(), taken_json)},
          {"pauses", array_of(timeline.pauses.items(), phase_json)},
          {"phases", array_of(timeline.phases.items(), phase_json)},
          {"stalls", array_of(timeline.stalls.items(), stall_json)},
          {"cycles", array_of(timeline.cycles.items(), cycle_json)},
          {"threads",
           array_of(timeline.threads, [](const auto& each) { return thread_json(each.second); })},
          {"thread_count", timeline.thread_count},
          {"pause_slot", timeline.pauses.slot().count()},
          {"cycle_slot", timeline.cycles.slot().count()},
          {"map", map_json(timeline)}};
}

// Functions from the outermost in, then the type.
using Path = std::vector<std::string_view>;
using Stack = std::pair<Path, Tally>;

std::vector<Stack> largest_first(const Profile& profile) {
  std::map<Path, Tally> tallies;
  for (const ProfileRow& row : profile.rows) {
    Path path{row.type};
    for (const StackFrame& frame : row.frames) {
      // The layers of a std::function would be most of the graph's height.
      const bool is_plumbing = frame.file.starts_with("c++/");
      if (!is_plumbing || path.size() == 1) path.emplace_back(frame.function);
    }
    std::ranges::reverse(path);
    tallies[path] += row;
  }
  std::vector<Stack> stacks{tallies.begin(), tallies.end()};
  std::stable_sort(stacks.begin(), stacks.end(), [](const Stack& a, const Stack& b) {
    const auto size = [](const Tally& t) {
      return t.allocated.bytes.value + as_double(t.exact_bytes);
    };
    return size(a.second) > size(b.second);
  });
  return stacks;
}

Json profile_json(const Profile& profile) {
  Numbering<std::string_view> names;
  Json stacks = Json::array();
  const auto add = [&](const Path& path, const Tally& tally) {
    stacks.push_back(
        {{"path", array_of(path, [&](std::string_view name) { return names(name) - 1; })},
         {"allocated", std::llround(tally.allocated.bytes.value)},
         {"live", std::llround(tally.live.bytes.value)},
         {"exact", tally.exact_bytes.count}});
  };
  std::optional<Tally> rest;
  for (const auto& [path, tally] : largest_first(profile)) {
    if (stacks.size() < kMostStacks && names.entries().size() < kMostNames) {
      add(path, tally);
    } else {
      rest = rest.value_or(Tally{}) += tally;
    }
  }
  if (rest) add({"(smaller stacks)"}, *rest);
  const auto shortened = [](std::string_view name) { return name.substr(0, kLongestName); };
  return {{"names", array_of(names.in_order(), shortened)}, {"stacks", stacks}};
}

Json latency_json(const LatencyTrack& track) {
  Json points = Json::array();
  for (std::size_t i = 0; i < track.slots().size(); ++i) {
    const auto& [count, total, longest] = track.slots()[i];
    if (count == 0) continue;
    points.push_back({{"time", instant((static_cast<double>(i) + 0.5) * track.width())},
                      {"count", count},
                      {"mean", span(total / count)},
                      {"longest", span(longest)}});
  }
  return points;
}

}  // namespace

std::string detail_json(const RunResult& result, const Timeline& timeline) {
  const Json detail{{"timeline", timeline_json(timeline)},
                    {"latency", latency_json(result.latency_track)},
                    {"profile", profile_json(result.profile)}};
  return detail.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace heapling
