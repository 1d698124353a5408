#include "heapling/report/timeline.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "heapling/report/json_text.h"
#include "heapling/report/trigger_text.h"

namespace heapling {
namespace {

constexpr std::uint64_t kMostCells = 4096;
constexpr std::size_t kMostThreads = 32;
// Of a region to a survey's interval. Looking at one takes about a hundredth of this.
constexpr Seconds kIntervalPerRegion{2e-6};

using Cell = std::array<char, 4>;

// Four letters, each counting from A = 0 through a = 26: the kind (0 free, 1 old, 2 + age), the
// flags, then the fill and the liveness in fiftieths, where 51 is unknown.
Cell cell_of(const RegionView& region) {
  const auto letter = [](int n) { return static_cast<char>(n < 26 ? 'A' + n : 'a' + n - 26); };
  const auto fiftieths = [](float share) { return static_cast<int>(std::ceil(share * 50)); };
  const int in_use = region.old ? 1 : 2 + region.age;
  return {
      letter(region.used ? in_use : 0),
      letter((region.humongous ? 1 : 0) | (region.collecting ? 2 : 0) | (region.marking ? 4 : 0)),
      letter(fiftieths(region.fill)), letter(region.live ? fiftieths(*region.live) : 51)};
}

// A number after a cell says how many like it there are in a row.
std::string cells_of(const std::vector<RegionView>& regions, std::size_t stride) {
  std::string text;
  Cell last{};
  std::size_t alike = 0;
  const auto end_run = [&] {
    if (alike > 0) text.append(last.data(), last.size());
    if (alike > 1) text += std::to_string(alike);
    alike = 0;
  };
  for (std::size_t i = 0; i < regions.size(); i += stride) {
    const Cell cell = cell_of(regions[i]);
    if (cell != last) end_run();
    last = cell;
    ++alike;
  }
  end_run();
  return text;
}

// For each of the two series of frames.
std::size_t most_frames(std::uint64_t cells) {
  return std::min<std::size_t>(800, (2_MiB).count / (cells * sizeof(Cell)));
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

std::string phase_json(const PhaseEnded& phase) {
  return fmt::format(
      R"({{"cycle":{},"kind":"{}","name":"{}","start":{:.7f},"duration":{:.9f},"thread":{}}})",
      phase.cycle, name_of(phase.kind), name_of(phase.phase), phase.start.count(),
      phase.duration.count(), phase.thread);
}

std::string stall_json(const AllocationStalled& stall) {
  return fmt::format(R"({{"start":{:.7f},"duration":{:.9f},"thread":{},"request":{}}})",
                     stall.start.count(), stall.duration.count(), stall.thread,
                     stall.request.count);
}

std::string cycle_json(const CycleEnded& cycle) {
  const std::optional<Forecast>& forecast = cycle.cause.forecast;
  return fmt::format(
      R"({{"number":{},"kind":"{}","start":{:.7f},"duration":{:.9f},"rule":{},"why":{},)"
      R"("degenerated":{},"before":{},"after":{},"marked":{},"copied":{},"promoted":{},)"
      R"("consumed":{},"forecast":{}}})",
      cycle.cycle, name_of(cycle.kind), cycle.start.count(), cycle.duration.count(),
      json_string(name_of(cycle.cause)), json_string(describe(cycle.cause)), cycle.degenerated,
      cycle.before.used().count, cycle.after.used().count, cycle.marked.count, cycle.copied.count,
      cycle.promoted.count, cycle.consumed.count,
      forecast ? fmt::format(R"({{"duration":{:.9f},"consumed":{}}})", forecast->cycle_time.count(),
                             forecast->consumed.count)
               : "null");
}

std::string tlab_fields(const TlabStatistics& tlab) {
  return fmt::format(R"("refills":{},"outside":{},"received":{},"wasted":{})", tlab.refills,
                     tlab.outside, tlab.received.count, (tlab.refill_waste + tlab.gc_waste).count);
}

}  // namespace

Timeline::Timeline(const Settings& resolved)
    : regions_{resolved.max_size.count / resolved.region_size.count},
      stride_{(regions_ + kMostCells - 1) / kMostCells},
      timed_frames_{most_frames(regions_ / stride_)},
      phase_frames_{most_frames(regions_ / stride_)} {}

void Timeline::on(const Event& event) {
  std::visit([this](const auto& each) { this->put(each); }, event);
}

Seconds Timeline::survey_interval() const {
  return std::max(kIntervalPerRegion * regions_, timed_frames_.slot() / 2);
}

void Timeline::add_level(Seconds time, const HeapUsage& usage) {
  peaks_.add(time, as_double(usage.used()), {time, usage});
  troughs_.add(time, -as_double(usage.used()), {time, usage});
}

void Timeline::put(const PhaseEnded& phase) {
  (is_pause(phase.phase) ? pauses_ : phases_).add(phase.start, phase.duration.count(), phase);
  if (!is_pause(phase.phase)) return;
  add_level(phase.start + phase.reaching, phase.before);
  add_level(phase.start + phase.duration, phase.after);
}

void Timeline::put(const CycleEnded& cycle) {
  constexpr double kRarity = 1e3;  // of the others, beside young cycles
  const bool routine = cycle.kind == CycleKind::kYoung && !cycle.degenerated;
  cycles_.add(cycle.start, cycle.duration.count() * (routine ? 1 : kRarity), cycle);
}

void Timeline::put(const TlabsRetired& tlabs) {
  const auto found = threads_.find(tlabs.thread);
  if (found == threads_.end()) return;
  Thread& thread = found->second;
  thread.so_far += tlabs.tlab;
  thread.tlabs.add(tlabs.time, tlabs.time.count(), {tlabs.time, tlabs.desired, thread.so_far});
}

void Timeline::put(const ThreadAttached& thread) {
  if (++thread_count_ <= kMostThreads) threads_[thread.thread].attached = thread;
}

void Timeline::put(const ThreadDetached& thread) {
  const auto found = threads_.find(thread.totals.thread);
  if (found != threads_.end()) found->second.detached = thread;
}

void Timeline::put(const AllocationStalled& stall) {
  stalls_.add(stall.start, stall.duration.count(), stall);
}

void Timeline::put(const RegionsSurveyed& survey) {
  add_level(survey.time, survey.usage);
  if (!survey.during) taken_.add(survey.time, 0, {survey.time, survey.taken});
  // An evacuation has most to show, and most of all one that takes old regions.
  const auto old_collected = std::ranges::count_if(
      survey.regions, [](const RegionView& region) { return region.old && region.collecting; });
  const double interest =
      survey.during == Phase::kEvacuate ? 1 + static_cast<double>(old_collected) : 0;
  (survey.during ? phase_frames_ : timed_frames_)
      .add(survey.time, interest, {survey.time, survey.during, cells_of(survey.regions, stride_)});
}

std::string Timeline::map_json() const {
  const std::string frames =
      json_array(merged(timed_frames_, phase_frames_), [](const Frame& frame) {
        return fmt::format(R"({{"time":{:.7f},"during":"{}","cells":"{}"}})", frame.time.count(),
                           frame.during ? name_of(*frame.during) : "", frame.cells);
      });
  return fmt::format(R"({{"regions":{},"stride":{},"frames":{}}})", regions_, stride_, frames);
}

std::string Timeline::threads_json() const {
  return json_array(threads_, [](const auto& entry) {
    const Thread& thread = entry.second;
    const ThreadStatistics& totals = thread.detached.totals;
    const std::string tlabs = json_array(thread.tlabs.items(), [](const TlabPoint& point) {
      return fmt::format(R"({{"time":{:.7f},"desired":{},{}}})", point.time.count(),
                         point.desired.count, tlab_fields(point.so_far));
    });
    return fmt::format(R"({{"id":{},"name":{},"start":{:.7f},"end":{:.7f},"allocated":{},)"
                       R"("desired":{},"assisting":{:.9f},"stalled":{:.9f},{},"tlabs":{}}})",
                       entry.first, json_string(thread.attached.name), thread.attached.time.count(),
                       thread.detached.time.count(), totals.allocated.count,
                       totals.desired_tlab.count, totals.assisting.count(), totals.stalled.count(),
                       tlab_fields(totals.tlab), tlabs);
  });
}

std::string Timeline::json() const {
  std::vector<Level> levels = merged(peaks_, troughs_);
  const auto twice = std::ranges::unique(
      levels, {}, [](const Level& level) { return std::pair{level.time, level.usage.used()}; });
  levels.erase(twice.begin(), twice.end());
  const std::string usage = json_array(levels, [](const Level& level) {
    return fmt::format(R"({{"time":{:.7f},"young":{},"old":{},"committed":{}}})",
                       level.time.count(), level.usage.young.count, level.usage.old.count,
                       level.usage.committed.count);
  });
  const std::string taken = json_array(taken_.items(), [](const Taken& point) {
    return fmt::format(R"({{"time":{:.7f},"bytes":{}}})", point.time.count(), point.so_far.count);
  });
  return fmt::format(
      R"({{"usage":{},"taken":{},"pauses":{},"phases":{},"stalls":{},"cycles":{},"threads":{},)"
      R"("thread_count":{},"pause_slot":{},"cycle_slot":{},"map":{}}})",
      usage, taken, json_array(pauses_.items(), phase_json),
      json_array(phases_.items(), phase_json), json_array(stalls_.items(), stall_json),
      json_array(cycles_.items(), cycle_json), threads_json(), thread_count_,
      pauses_.slot().count(), cycles_.slot().count(), map_json());
}

}  // namespace heapling
