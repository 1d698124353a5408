// run_result.h: everything that one run of a mutator found.
//
// `requests`, `elapsed` and `latency` cover the timed requests. All else covers the whole run,
// set-up and warm-up included. Under a schedule every time is virtual.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "heapling/report/figures/cycle_tally.h"
#include "heapling/report/figures/histogram.h"
#include "heapling/report/figures/latency_track.h"
#include "heapling/report/figures/run_notes.h"
#include "heapling/sampler/profile.h"
#include "heapling/support/events/statistics.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

enum class Ending : std::uint8_t { kDone, kInterrupted, kOutOfMemory, kBrokenHeap, kFailed };

struct RunResult {
  std::string workload{};
  std::string command{};  // that runs it again
  unsigned threads = 1;
  unsigned fibers = 0;
  std::uint64_t size = 0;
  std::uint64_t seed = 1;
  double rate = 0;
  Settings settings{};       // resolved
  std::string heuristics{};  // the built-in one's name, or the user's own

  Ending ending = Ending::kDone;
  std::string failure{};    // what went wrong and what to change, if anything did
  std::string cut_short{};  // where a script stood when the end of the run stopped it
  // The system refused a thread or memory, so the ending says nothing about the experiment.
  bool refused_by_system = false;
  std::optional<std::uint64_t> checksum{};
  Seconds elapsed{};
  TimeHistogram latency{};
  LatencyTrack latency_track{};

  Statistics statistics{};
  CycleTally cycles{};
  Profile profile{};
  std::vector<ProfileRow> types{};         // largest first; empty without sampling
  std::map<std::string, Bytes> counted{};  // by type, if the mutator counts what it allocates
  Bytes max_rss{};
  RunNotes notes{};

  // The mean for each thread, or each fiber if there are any, rounded down.
  std::uint64_t requests() const { return latency.count() / (fibers != 0 ? fibers : threads); }
  Bytes mean_tlab() const;
  Amount sampled() const;
  double sampling_error_percent() const;  // of the estimate against the true total
};

// Throughput, latency, pauses, refills, waste and so on: those that apply to this run.
std::vector<Figure> standard_figures(const RunResult& result);

// "Node in build (trees.cpp:12)". A function's name is cut off after `widest` letters.
std::string site_name(const ProfileRow& site, std::size_t widest = std::string::npos);

}  // namespace heapling
