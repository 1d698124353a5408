// recorder.h: the events of all running recordings, as in JDK Flight Recorder.
//
// Each type of event has one throttle, set to the highest rate that any recording asks for, and
// an event that passes goes to every recording that is running.
//
// The candidates for allocation samples are TLAB refills and allocations outside a TLAB; the
// Poisson sampler plays no part. Each byte is in the weight of one candidate, and a throttle keeps
// the sum of the weights. So a recording's samples add up to what was allocated while it ran.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "heapling/sampler/recorded_event.h"
#include "heapling/sampler/throttle.h"

namespace heapling {

// Starts out with no event enabled.
struct RecordingOptions {
  std::map<EventType, ThrottleRate> enabled{};
  bool stacks = true;

  // Allocation samples at this rate, and all of the collector's events.
  static RecordingOptions standard(std::string_view throttle = "150/s");
  // Throws std::invalid_argument for a malformed rate, and then changes nothing.
  RecordingOptions& enable(EventType type, std::string_view throttle = "off");
};

struct RecordingStart {
  Seconds time{};
  std::uintptr_t heap_address = 0;
  Bytes heap_size{};
};

// Where a recording's events go, one at a time. It must not throw, nor call into the heap.
class RecordingSink {
 public:
  virtual ~RecordingSink() = default;
  virtual void begin(const RecordingStart& /*start*/) {}
  virtual void write(const RecordedEvent& event) = 0;
};

// An allocation that missed its TLAB.
struct TlabMiss {
  Seconds time{};
  std::uint32_t thread = 0;
  Bytes size{};
  Bytes position{};  // its thread's lifetime total, this object included
  Bytes new_tlab{};  // 0 if it was placed outside
  // It ran over the TLAB's end, as any of the objects before it might have, and so stands for them.
  // One that would have gone outside wherever it came stands only for itself.
  bool by_chance = true;
};

// Bytes that no candidate has yet stood for, by thread.
using Unreported = std::map<std::uint32_t, Bytes>;

// Thread-safe. Mutators only queue their events; sinks run when a cycle ends,
// when a recording starts or stops, and on a mutator only if the queue is full.
class Recorder final : public Listener {
 public:
  explicit Recorder(std::uint64_t seed) : seed_(seed) {}

  // Starts a recording or changes its options; without options, stops it. The `unreported` bytes
  // are added to later samples, but only in the recordings that were already taking samples.
  void set(RecordingSink& sink, const std::optional<RecordingOptions>& options, Seconds now,
           const Unreported& unreported = {});
  bool is_recording() const;
  bool is_enabled(EventType type) const;

  // Relaxed: offer() looks again under the lock.
  bool wants_candidates() const { return wants_candidates_.load(std::memory_order_relaxed); }
  // `reported` is how many of the thread's bytes its candidates have stood for so far. `describe`
  // runs without the lock, and only for a candidate that a throttle holds.
  void offer(const TlabMiss& miss, Bytes& reported,
             const std::function<AllocationEvent(bool with_stack)>& describe);
  void on(const Event& event) override;

 private:
  static constexpr std::size_t kQueueLimit = 4096;

  Throttle::Verdict offer(EventType type, Seconds time, std::uint32_t thread, Bytes weight);
  void hold(WeightedEvent candidate, Throttle::Verdict verdict);
  void offer(EventType type, Seconds time, const RecordedEvent& event);
  void retune(Seconds now);
  void deliver();
  void deliver(std::unique_lock<std::mutex> lock);

  const std::uint64_t seed_;
  std::atomic<bool> wants_candidates_ = false;
  std::mutex delivering_;  // taken before `mutex_`; held while sinks run, and guards `owed_`
  std::map<RecordingSink*, Unreported> owed_;  // to each running recording's next samples
  mutable std::mutex mutex_;                   // guards the rest
  std::map<RecordingSink*, RecordingOptions> running_;
  std::map<EventType, Throttle> throttles_;  // of the enabled types
  bool stacks_ = false;
  std::vector<WeightedEvent> queue_;                 // accepted, and not yet delivered
  std::map<std::uint64_t, CollectionEvent> cycles_;  // the pauses so far of those under way
};

}  // namespace heapling
