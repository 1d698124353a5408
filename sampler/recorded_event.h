// recorded_event.h: the events that a recording holds.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "heapling/sampler/profile.h"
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

struct AllocationEvent : AllocationRecord {
  std::string thread_name{};
  EventType kind = EventType::kAllocationSample;
  Bytes weight{};     // the bytes that an allocation sample stands for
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

}  // namespace heapling
