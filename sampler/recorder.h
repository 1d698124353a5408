// recorder.h: the events of all running recordings, as in JDK Flight Recorder.
//
// Each type of event has one throttle, set to the highest rate that any recording asks for, and
// an event that passes goes to every recording that is running.
//
// Invariant "no bytes lost": an allocation sample weighs all that its thread allocated since its
// last one, so a refused candidate's bytes go to the next event. The candidates are TLAB refills
// and allocations outside a TLAB; the Poisson sampler plays no part.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <variant>
#include <vector>

#include "heapling/sampler/profile.h"
#include "heapling/sampler/throttle.h"
#include "heapling/support/events/events.h"

namespace heapling {

enum class EventType : std::uint8_t {
  kAllocationSample,
  kNewTlab,
  kOutsideTlab,
  kCollection,
  kPhase,
  kHeapSummary,
};

// Starts out with no event enabled.
struct RecordingOptions {
  std::map<EventType, ThrottleRate> enabled{};
  bool stacks = true;

  // Allocation samples at this rate, and all of the collector's events.
  static RecordingOptions standard(std::string_view throttle = "150/s");
  // Throws std::invalid_argument for a malformed rate, and then changes nothing.
  RecordingOptions& enable(EventType type, std::string_view throttle = "off");
};

struct AllocationEvent : AllocationRecord {
  std::string thread_name{};
  EventType kind = EventType::kAllocationSample;
  Bytes weight{};     // of an allocation sample
  Bytes tlab_size{};  // of a new TLAB
};

struct CollectionEvent : CycleEnded {
  Seconds sum_of_pauses{};
  Seconds longest_pause{};
};

struct HeapSummaryEvent {
  std::uint64_t cycle = 0;
  bool after = false;
  Seconds time{};
  HeapUsage usage{};
};

using RecordedEvent = std::variant<AllocationEvent, CollectionEvent, PhaseEnded, HeapSummaryEvent>;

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
  Bytes size{};
  Bytes position{};      // its thread's lifetime total, this object included
  Bytes new_tlab{};      // 0 if it was placed outside
  Bytes desired_tlab{};  // 0 if TLABs are off
};

// Thread-safe. Mutators only queue their events; sinks run when a cycle ends,
// when a recording starts or stops, and on a mutator only if the queue is full.
class Recorder final : public Listener {
 public:
  explicit Recorder(std::uint64_t seed) : seed_(seed) {}

  // Starts a recording or changes its options; without options, stops it.
  void set(RecordingSink& sink, const std::optional<RecordingOptions>& options);
  bool is_recording() const;
  bool is_enabled(EventType type) const;

  // Relaxed: offer() looks again under the lock.
  bool wants_candidates() const { return wants_candidates_.load(std::memory_order_relaxed); }
  // `reported` is the thread's position at its last sample. `describe` runs only for an event.
  void offer(const TlabMiss& candidate, Bytes& reported,
             const std::function<AllocationEvent(bool with_stack)>& describe);
  void on(const Event& event) override;

 private:
  static constexpr std::size_t kQueueLimit = 4096;

  bool passes(EventType type, Seconds time, std::uint64_t attempts = 1);
  void retune();
  void deliver(const std::function<void()>& then = [] {});

  const std::uint64_t seed_;
  std::atomic<bool> wants_candidates_ = false;
  std::mutex delivering_;     // taken before `mutex_`; held while sinks run
  mutable std::mutex mutex_;  // guards the rest
  std::map<RecordingSink*, RecordingOptions> running_;
  std::map<EventType, Throttle> throttles_;  // of the enabled types
  bool stacks_ = false;
  std::vector<RecordedEvent> queue_;
  std::map<std::uint64_t, CollectionEvent> cycles_;  // the pauses so far of those under way
};

}  // namespace heapling
