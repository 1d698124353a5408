// statistics.h: the counters that a heap keeps whether or not anyone listens.
//
// For a thread with no TLAB in hand:
//   received  = bytes allocated in TLABs + refill_waste + gc_waste
//   allocated = bytes allocated in TLABs + outside_bytes
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "heapling/support/units.h"

namespace heapling {

struct TlabStatistics {
  std::uint64_t refills = 0;
  std::uint64_t slow_allocations = 0;  // went outside so as to keep a TLAB's tail
  std::uint64_t outside = 0;           // every allocation outside a TLAB, for whatever reason
  Bytes received{};
  Bytes outside_bytes{};
  Bytes refill_waste{};  // tails given up for a new TLAB
  Bytes gc_waste{};      // tails taken by the collector, or left at detach

  constexpr TlabStatistics& operator+=(const TlabStatistics& more) {
    refills += more.refills;
    slow_allocations += more.slow_allocations;
    outside += more.outside;
    received += more.received;
    outside_bytes += more.outside_bytes;
    refill_waste += more.refill_waste;
    gc_waste += more.gc_waste;
    return *this;
  }
  constexpr double waste_percent() const { return 100 * share(refill_waste + gc_waste, received); }
};

struct ThreadStatistics {
  std::uint32_t thread = 0;  // threads are numbered from 1 as they attach
  std::string name{};
  Bytes allocated{};  // objects with their headers
  Bytes desired_tlab{};
  TlabStatistics tlab{};
  Seconds assisting{};  // processor time
  Seconds stalled{};    // waiting for memory, assists aside

  // For a total, which has no number, name or TLAB size.
  ThreadStatistics& operator+=(const ThreadStatistics& more) {
    allocated += more.allocated;
    tlab += more.tlab;
    assisting += more.assisting;
    stalled += more.stalled;
    return *this;
  }
};

// Whole regions, less the holes that wait to be reused. Any other unused part of a region counts.
struct HeapUsage {
  Bytes young{};
  Bytes old{};
  Bytes committed{};
  Bytes holes{};

  constexpr Bytes used() const { return young + old; }
};

struct CycleCounts {
  // Each cycle is counted in exactly one of these five.
  std::uint64_t young = 0;
  std::uint64_t major = 0;
  std::uint64_t degenerated = 0;
  std::uint64_t full = 0;
  std::uint64_t promotions = 0;

  std::uint64_t abbreviated = 0;
  std::uint64_t young_during_marking = 0;
  std::uint64_t swept = 0;                 // major cycles that left holes to reuse
  std::uint64_t reuse_during_marking = 0;  // and those that handed some out while they marked
  std::uint64_t failed_evacuations = 0;    // cycles in which some copy found no room
  std::uint64_t out_of_memory = 0;         // requests refused
};

struct Statistics {
  Seconds uptime{};
  HeapUsage usage{};
  Bytes live{};  // as the last marking found it
  CycleCounts cycles{};
  std::uint64_t pauses = 0;
  std::uint64_t roots_in_pauses = 0;
  Seconds collecting{};                     // processor time of pauses, workers and assists
  ThreadStatistics total{};                 // over every thread, detached ones included
  std::vector<ThreadStatistics> threads{};  // those attached now
};

}  // namespace heapling
