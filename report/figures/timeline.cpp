#include "heapling/report/figures/timeline.h"

#include <algorithm>
#include <array>

namespace heapling {
namespace {

constexpr std::uint64_t kMostCells = 4096;
constexpr std::size_t kMostThreads = 32;
// Of a region to a survey's interval. Surveys then take about 0.5% of a core. Under a schedule
// they take no time, and runs are short.
constexpr Seconds kIntervalPerRegion{8e-6};
constexpr Seconds kVirtualIntervalPerRegion{2e-6};

using Cell = std::array<char, 4>;

// Four letters, each counting from A = 0 through a = 26: the kind (0 free, 1 old, 2 + age), the
// flags, then the fill and the liveness in fiftieths, where 51 is unknown.
Cell cell_of(const RegionView& region) {
  const auto letter = [](int n) { return static_cast<char>(n < 26 ? 'A' + n : 'a' + n - 26); };
  // Rounded up, without a call to ceil().
  const auto fiftieths = [](float share) { return 50 - static_cast<int>(50 - (share * 50)); };
  const int in_use = region.old ? 1 : 2 + region.age;
  return {
      letter(region.used ? in_use : 0),
      letter((region.humongous ? 1 : 0) | (region.collecting ? 2 : 0) | (region.marking ? 4 : 0)),
      letter(fiftieths(region.fill)), letter(region.live ? fiftieths(*region.live) : 51)};
}

// A number after a cell says how many like it there are in a row.
std::string cells_of(const std::vector<RegionView>& views, std::size_t every) {
  std::string text;
  Cell last{};
  std::size_t alike = 0;
  const auto end_run = [&] {
    if (alike > 0) text.append(last.data(), last.size());
    if (alike > 1) text += std::to_string(alike);
    alike = 0;
  };
  for (std::size_t i = 0; i < views.size(); i += every) {
    const Cell cell = cell_of(views[i]);
    if (cell != last) end_run();
    last = cell;
    ++alike;
  }
  end_run();
  return text;
}

// For each of the two series of frames.
std::size_t most_frames(const Settings& resolved) {
  const std::uint64_t regions = resolved.max_size.count / resolved.region_size.count;
  const std::uint64_t cells = regions / ((regions + kMostCells - 1) / kMostCells);
  return std::min<std::size_t>(800, (2_MiB).count / (cells * sizeof(Cell)));
}

}  // namespace

Timeline::Timeline(const Settings& resolved)
    : regions{first_regions_shown(resolved)},
      stride{(regions + kMostCells - 1) / kMostCells},
      timed_frames{most_frames(resolved)},
      phase_frames{most_frames(resolved)},
      interval_per_region_{resolved.schedule ? kVirtualIntervalPerRegion : kIntervalPerRegion} {}

void Timeline::on(const Event& event) {
  std::visit([this](const auto& each) { this->put(each); }, event);
}

Seconds Timeline::survey_interval() const {
  return std::max(interval_per_region_ * regions, timed_frames.slot() / 2);
}

void Timeline::add_level(Seconds time, const HeapUsage& usage) {
  peaks.add(time, as_double(usage.used()), {time, usage});
  troughs.add(time, -as_double(usage.used()), {time, usage});
}

void Timeline::put(const PhaseEnded& phase) {
  (is_pause(phase.phase) ? pauses : phases).add(phase.start, phase.duration.count(), phase);
  if (!is_pause(phase.phase)) return;
  add_level(phase.start + phase.reaching, phase.before);
  add_level(phase.start + phase.duration, phase.after);
}

void Timeline::put(const CycleEnded& cycle) {
  constexpr double kRarity = 1e3;  // of the others, beside young cycles
  const bool routine = cycle.kind == CycleKind::kYoung && !cycle.degenerated;
  cycles.add(cycle.start, cycle.duration.count() * (routine ? 1 : kRarity), cycle);
}

void Timeline::put(const TlabsRetired& tlabs) {
  const auto found = threads.find(tlabs.thread);
  if (found == threads.end()) return;
  Thread& thread = found->second;
  thread.so_far += tlabs.tlab;
  thread.tlabs.add(tlabs.time, tlabs.time.count(), {tlabs.time, tlabs.desired, thread.so_far});
}

void Timeline::put(const ThreadAttached& thread) {
  if (++thread_count <= kMostThreads) threads[thread.thread].attached = thread;
}

void Timeline::put(const ThreadDetached& thread) {
  const auto found = threads.find(thread.totals.thread);
  if (found != threads.end()) found->second.detached = thread;
}

void Timeline::put(const AllocationStalled& stall) {
  stalls.add(stall.start, stall.duration.count(), stall);
}

void Timeline::put(const RegionsSurveyed& survey) {
  add_level(survey.time, survey.usage);
  regions = std::max<std::uint64_t>(regions, survey.regions.size());
  while (regions > stride * kMostCells) stride *= 2;
  if (!survey.during) taken.add(survey.time, 0, {survey.time, survey.taken});
  // An evacuation has most to show, and most of all one that takes old regions.
  const auto old_collected = std::ranges::count_if(
      survey.regions, [](const RegionView& region) { return region.old && region.collecting; });
  const double interest =
      survey.during == Phase::kEvacuate ? 1 + static_cast<double>(old_collected) : 0;
  (survey.during ? phase_frames : timed_frames)
      .add(survey.time, interest,
           {survey.time, survey.during, cells_of(survey.regions, stride), stride});
}

}  // namespace heapling
