#include "heapling/report/run_detail.h"

#include <fmt/core.h>

#include <map>

#include "heapling/report/json_text.h"

namespace heapling {
namespace {

constexpr std::size_t kMostStacks = 2000;
constexpr std::size_t kMostNames = 4000;
constexpr std::size_t kLongestName = 200;

// Functions from the outermost in, then the type.
using Path = std::vector<std::string_view>;
using Stack = std::pair<Path, Tally>;

std::vector<Stack> largest_first(const Profile& profile) {
  std::map<Path, Tally> tallies;
  for (const ProfileRow& row : profile.rows) {
    Path path{row.type};
    for (const StackFrame& frame : row.frames) path.emplace_back(frame.function);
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

std::string profile_json(const Profile& profile) {
  std::vector<std::string_view> names;
  std::map<std::string_view, std::size_t> numbers;
  const auto number_of = [&](std::string_view name) {
    const auto [entry, is_new] = numbers.emplace(name, names.size());
    if (is_new) names.push_back(name.substr(0, kLongestName));
    return std::to_string(entry->second);
  };
  std::vector<std::string> stacks;
  const auto add = [&](const Path& path, const Tally& tally) {
    stacks.push_back(fmt::format(R"({{"path":{},"allocated":{:.0f},"live":{:.0f},"exact":{}}})",
                                 json_array(path, number_of), tally.allocated.bytes.value,
                                 tally.live.bytes.value, tally.exact_bytes.count));
  };
  std::optional<Tally> rest;
  for (const auto& [path, tally] : largest_first(profile)) {
    if (stacks.size() < kMostStacks && names.size() < kMostNames) {
      add(path, tally);
    } else {
      rest = rest.value_or(Tally{}) += tally;
    }
  }
  if (rest) add({"(smaller stacks)"}, *rest);
  return fmt::format(R"({{"names":{},"stacks":{}}})", json_array(names, json_string),
                     json_array(stacks, std::identity{}));
}

std::string latency_json(const LatencyTrack& track) {
  std::vector<std::string> points;
  for (std::size_t i = 0; i < track.slots().size(); ++i) {
    const auto& [count, total, longest] = track.slots()[i];
    if (count == 0) continue;
    points.push_back(fmt::format(R"({{"time":{:.7f},"count":{},"mean":{:.9f},"longest":{:.9f}}})",
                                 (static_cast<double>(i) + 0.5) * track.width().count(), count,
                                 (total / count).count(), longest.count()));
  }
  return json_array(points, std::identity{});
}

}  // namespace

std::string detail_json(const RunResult& result, const Timeline& timeline) {
  return fmt::format(R"({{"timeline":{},"latency":{},"profile":{}}})", timeline.json(),
                     latency_json(result.latency_track), profile_json(result.profile));
}

}  // namespace heapling
