// timeline.h: what a heap did and when, gathered from its events for the report.
//
// Invariant "bounded": every series is thinned, so its JSON is under 8 MB for any run of any heap.
// Totals never come from here: they are counted in full, and are in the run's summary.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "heapling/report/thinned.h"
#include "heapling/support/events.h"
#include "heapling/support/settings.h"

namespace heapling {

class Timeline final : public Listener {
 public:
  explicit Timeline(const Settings& resolved);

  void on(const Event& event) override;
  Seconds survey_interval() const override;

  // One object. page/types.js describes it.
  std::string json() const;

 private:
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

  void put(const PhaseEnded& phase);
  void put(const CycleEnded& cycle);
  void put(const TlabsRetired& tlabs);
  void put(const ThreadAttached& thread);
  void put(const ThreadDetached& thread);
  void put(const AllocationStalled& stall);
  void put(const RegionsSurveyed& survey);
  void put(const auto& /*other*/) {}
  void add_level(Seconds time, const HeapUsage& usage);
  std::string map_json() const;
  std::string threads_json() const;

  std::uint64_t regions_;
  std::uint64_t stride_;  // the map shows one region in so many
  Thinned<Frame> timed_frames_;
  Thinned<Frame> phase_frames_;
  Thinned<Level> peaks_{2000};
  Thinned<Level> troughs_{2000};
  Thinned<Taken> taken_{2000};
  Thinned<PhaseEnded> pauses_{4000};
  Thinned<PhaseEnded> phases_{4000};
  Thinned<AllocationStalled> stalls_{1000};
  Thinned<CycleEnded> cycles_{1200};
  std::map<std::uint32_t, Thread> threads_;  // the first few
  std::uint64_t thread_count_ = 0;
};

}  // namespace heapling
