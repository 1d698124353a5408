// timeline.h: what a heap did and when, gathered from its events for the report.
//
// Every series is thinned, so a report is under 8 MB for any run of any heap. Totals never come
// from here: they are counted in full, and are in the run's summary.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "heapling/report/figures/thinned.h"
#include "heapling/support/events/events.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

struct Timeline final : Listener {
  struct Level {
    Seconds time;
    HeapUsage usage;
  };
  struct Taken {
    Seconds time;
    Bytes so_far;
  };
  struct Frame {
    Seconds time;
    std::optional<Phase> during;
    std::string cells;
    std::uint64_t stride;  // less than the map's, if the heap has grown since
  };
  struct TlabPoint {
    Seconds time;
    Bytes desired;
    TlabStatistics so_far;
  };
  struct Thread {
    ThreadAttached attached{};
    ThreadDetached detached{};
    TlabStatistics so_far{};
    Thinned<TlabPoint> tlabs{300};
  };

  explicit Timeline(const Settings& resolved);

  void on(const Event& event) override;
  Seconds survey_interval() const override;

  std::uint64_t regions;
  std::uint64_t stride;  // the map shows one region in so many
  Thinned<Frame> timed_frames;
  Thinned<Frame> phase_frames;
  Thinned<Level> peaks{2000};
  Thinned<Level> troughs{2000};
  Thinned<Taken> taken{2000};
  Thinned<PhaseEnded> pauses{4000};
  Thinned<PhaseEnded> phases{4000};
  Thinned<AllocationStalled> stalls{1000};
  Thinned<CycleEnded> cycles{1200};
  std::map<std::uint32_t, Thread> threads;  // the first few
  std::uint64_t thread_count = 0;

 private:
  void put(const PhaseEnded& phase);
  void put(const CycleEnded& cycle);
  void put(const TlabsRetired& tlabs);
  void put(const ThreadAttached& thread);
  void put(const ThreadDetached& thread);
  void put(const AllocationStalled& stall);
  void put(const RegionsSurveyed& survey);
  void put(const auto& /*other*/) {}
  void add_level(Seconds time, const HeapUsage& usage);

  Seconds interval_per_region_;
};

}  // namespace heapling
