// gc_log.h: the heap's events in HotSpot's unified log format, which GCViewer reads.
//
// GCViewer drops a [gc] line whose name is not on its list, so each phase goes under the nearest
// name that is, with ours in parentheses, where no digit may stand. All else goes under other tags.
// Nothing comes from the machine: a schedule's log is the same everywhere.
#pragma once

#include <ostream>
#include <string_view>

#include "heapling/support/events/events.h"
#include "heapling/support/settings/settings.h"

namespace heapling {

class GcLog final : public Listener {
 public:
  // Writes the heading. `settings` are resolved, and `out` must outlive the heap.
  GcLog(std::ostream& out, const Settings& settings, std::string_view heuristics);

  void on(const Event& event) override;

 private:
  void put(const CycleStarted& cycle);
  void put(const PhaseEnded& phase);
  void put(const CycleEnded& cycle);
  void put(const TlabsRetired& tlabs);
  void put(const AllocationStalled& stall);
  void put(const MemoryUncommitted& memory);
  void put(const auto& /*other*/) {}
  void line(Seconds time, std::string_view tags, std::string_view text);

  std::ostream& out_;
  Bytes capacity_;
  bool concurrent_;
  int decimals_;  // of a line's time. A whole run under a schedule may take one millisecond
};

}  // namespace heapling
