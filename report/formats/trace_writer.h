// trace_writer.h: the heap's events as a timeline for Perfetto, in Chrome's trace-event JSON.
//
// The slices of one track never partly overlap. A young cycle may run across a major one's phases,
// and a pause is timed from its request, so cycles, concurrent phases and pauses have tracks of
// their own for each kind of cycle.
#pragma once

#include <filesystem>
#include <set>

#include "heapling/report/files/output_file.h"
#include "heapling/support/events/events.h"

namespace heapling {

class TraceWriter final : public Listener {
 public:
  explicit TraceWriter(std::filesystem::path path);  // throws OutputError

  void on(const Event& event) override;
  // Call once the heap reports no more. Throws OutputError.
  void commit();

 private:
  enum class Row : std::uint8_t { kCycles, kPhases, kPauses };

  void put(const CycleEnded& cycle);
  void put(const PhaseEnded& phase);
  void put(const TlabsRetired& tlabs);
  void put(const ThreadAttached& thread);
  void put(const AllocationStalled& stall);
  void put(const MemoryUncommitted& memory);
  void put(const auto&) {}

  std::uint64_t track(CycleKind kind, Row row);
  void name_track(std::uint64_t track, std::string_view name);
  void slice(std::uint64_t track, std::string_view name, Seconds start, Seconds duration,
             std::string_view args);
  void counter(std::string_view name, Seconds time, std::string_view args);
  void usage(Seconds time, const HeapUsage& usage);

  OutputFile file_;
  std::set<std::uint64_t> named_;  // of the collector's tracks
};

}  // namespace heapling
