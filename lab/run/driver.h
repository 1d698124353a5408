// driver.h: runs a program's shares on a heap, and times their requests.
//
// At a fixed rate, request i is due at i / rate and its latency counts from then, so a stall is
// charged to every request that queued behind it.
//
// Every wait and clock read goes through the heap, so the same code runs under a schedule.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "heapling/heapling.h"
#include "heapling/lab/run/experiment.h"
#include "heapling/report/figures/histogram.h"
#include "heapling/report/figures/latency_track.h"

namespace heapling {

class Driver {
 public:
  // `inspect` runs after the last request, or when a script fails or memory runs out, before
  // shares let go.
  Driver(Heap& heap, const Experiment& experiment, std::function<void(Liveness)> inspect);

  // Returns the checksum. If a share fails the others stop, and the first exception is rethrown.
  std::uint64_t run();
  // For a run that ended without having called `inspect`.
  void inspect_once(Liveness liveness = Liveness::kReachable);
  void inspect_once(const OutOfMemory& failure);

  // Of the timed requests, once run() has ended either way.
  TimeHistogram latency() const;
  LatencyTrack latency_track() const;
  Seconds elapsed() const;
  std::string cut_short() const;  // where a request stood that gave up, if one did
  Account account() const { return program_.account ? program_.account() : Account{}; }
  // For any thread to call while it runs.
  std::string progress() const;

 private:
  // What one thread writes, for all of its fibers.
  struct alignas(64) Lane {
    TimeHistogram latency;
    LatencyTrack latency_track;
    Seconds last_done{};
    std::uint64_t checksum = 0;
    std::string cut_short;
    std::atomic<std::uint64_t> served{0};  // only for progress(), so relaxed
  };

  void carry(Mutator& m, unsigned thread);
  std::unique_ptr<Workload> set_up(Mutator& m, unsigned index);
  void run_share(Mutator& m, unsigned index);
  void serve(Mutator& m, Workload& workload, Lane& lane, bool timed);
  bool answer(Mutator& m, Workload& workload, Lane& lane, std::optional<Seconds> due, Seconds& now);
  bool wait_until(Mutator& m, Seconds due);
  bool stopping() const;
  bool is_over() const;
  template <class Body>
  void guarded(Body body) noexcept;

  Heap& heap_;
  const Experiment& experiment_;
  const Work work_;
  const std::function<void(Liveness)> inspect_;
  std::atomic<bool> inspected_{false};  // only picks who does it, so relaxed
  Started program_;
  std::vector<Lane> lanes_;
  Rendezvous started_;
  Rendezvous ended_;
  Seconds start_{};  // these two are written as `started_` completes
  Seconds deadline_ = Seconds::max();
  // Whoever sets `failed_` writes `failure_`, which is read only after every thread is joined.
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
};

}  // namespace heapling
