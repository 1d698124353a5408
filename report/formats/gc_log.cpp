#include "heapling/report/formats/gc_log.h"

#include <fmt/format.h>

#include <cctype>
#include <string>

#include "heapling/report/terminal/trigger_text.h"
#include "heapling/support/settings/setting_table.h"

namespace heapling {
namespace {

struct PhaseName {
  std::string_view known;
  bool is_ours = true;
};

PhaseName hotspot_name(Phase phase, CycleKind kind) {
  switch (phase) {
    case Phase::kInitMark:
      return {"Pause Init Mark"};
    case Phase::kMark:
      return {"Concurrent marking"};
    case Phase::kFinalMark:
      return {"Pause Final Mark"};
    case Phase::kSelect:
      return {"Concurrent weak references", false};
    case Phase::kFlip:
      return {"Pause Init Update Refs", false};
    case Phase::kEvacuate:
      return {"Concurrent evacuation"};
    case Phase::kFinalEvacuate:
      return {"Pause Final Update Refs", false};
    case Phase::kForwardWeak:
      return {"Concurrent weak roots", false};
    case Phase::kCleanup:
      return {"Pause Cleanup"};
    case Phase::kReset:
      return {"Concurrent reset"};
    case Phase::kRelabel:
      return {"Pause Final Roots", false};
    case Phase::kDegenerated:
      return {"Pause Degenerated GC"};
    case Phase::kPartial:
      return kind == CycleKind::kYoung ? PhaseName{"Pause Young"}
                                       : PhaseName{"Pause Cleanup", false};
    case Phase::kFull:
      break;
  }
  return {"Pause Full"};
}

// "init-mark" as " (Init Mark)".
std::string aside(std::string_view name) {
  std::string text = " (";
  for (const char c : name) {
    const bool starts_word = text.back() == '(' || text.back() == ' ';
    text += c == '-' ? ' ' : static_cast<char>(starts_word ? std::toupper(c) : c);
  }
  return text + ")";
}

std::string kib(Bytes size) { return fmt::format("{}K", size.count / 1024); }
// HotSpot's three decimals, or six where those would leave few digits or none.
std::string ms(Seconds time) {
  return fmt::format("{:.{}f}ms", time.count() * 1e3, time < Seconds{100e-6} ? 6 : 3);
}

}  // namespace

GcLog::GcLog(std::ostream& out, const Settings& settings, std::string_view heuristics)
    : out_{out},
      capacity_{settings.max_size},
      concurrent_{settings.is_concurrent()},
      decimals_{settings.schedule ? 6 : 3} {
  line({}, "gc", "Using Heapling");
  if (settings.schedule) {
    line({}, "gc,init", fmt::format("Schedule: {} (all times are virtual)", *settings.schedule));
  }
  if (concurrent_) {
    line({}, "gc,init", "Mode: " + find_setting("mode").print(settings));
    line({}, "gc,init", fmt::format("Heuristics: {}", heuristics));
  } else {
    line({}, "gc,init", fmt::format("Collector: {}", settings.collector.text()));
  }
  line({}, "gc,init", "Heap Max Capacity: " + kib(settings.max_size));
  line({}, "gc,init", "Heap Region Size: " + kib(settings.region_size));
  line({}, "gc,init", "TLAB Size: " + find_setting("tlab-size").print(settings));
}

void GcLog::on(const Event& event) {
  std::visit([this](const auto& one) { put(one); }, event);
}

void GcLog::put(const CycleStarted& cycle) {
  line(cycle.time, "gc", "Trigger: " + describe(cycle.cause));
}

void GcLog::put(const PhaseEnded& phase) {
  const PhaseName name = hotspot_name(phase.phase, phase.kind);
  std::string text = fmt::format("GC({}) {}", phase.cycle, name.known);
  if (!name.known.ends_with("Full") && !name.known.ends_with("Young"))
    text += aside(name_of(phase.kind));
  if (!name.is_ours) text += aside(name_of(phase.phase));
  if (phase.degenerated_from) text += aside(name_of(*phase.degenerated_from));
  // GCViewer takes sizes on these pauses only, and counts any other that has them as 0 ms.
  if (phase.cycle_sizes && phase.phase != Phase::kRelabel) {
    const auto [before, after] = *phase.cycle_sizes;
    text += fmt::format(" {}->{}({})", kib(before), kib(after), kib(capacity_));
  }
  line(phase.start + phase.duration, "gc", text + " " + ms(phase.duration));
}

void GcLog::put(const CycleEnded& cycle) {
  const Seconds end = cycle.start + cycle.duration;
  const auto change = [](Bytes before, Bytes after) { return kib(before) + "->" + kib(after); };
  const std::string sizes =
      concurrent_ || cycle.nursery + cycle.before.young != Bytes{}
          ? fmt::format("young {}, old {}", change(cycle.before.young, cycle.after.young),
                        change(cycle.before.old, cycle.after.old))
          : "used " + change(cycle.before.used(), cycle.after.used());
  line(end, "gc,ergo",
       fmt::format("GC({}) {} cycle{}{}: {}, {}", cycle.cycle, name_of(cycle.kind),
                   cycle.abbreviated ? ", abbreviated" : "",
                   cycle.degenerated ? ", degenerated" : "", ms(cycle.duration), sizes));
  std::string work;
  const auto add = [&work](std::string_view what, Bytes size) {
    if (size != Bytes{}) work += fmt::format("{} {}, ", what, kib(size));
  };
  add("marked", cycle.marked);
  add("holes", cycle.kind == CycleKind::kMajor ? cycle.after.holes : Bytes{});
  add("collection set", cycle.collection_set);
  add("copied", cycle.copied);
  add("promoted", cycle.promoted);
  add("nursery", cycle.nursery);
  if (cycle.failed_regions != 0) work += fmt::format("failed regions {}, ", cycle.failed_regions);
  if (concurrent_ && cycle.kind == CycleKind::kYoung) {
    work += fmt::format("tenuring threshold {}, ", cycle.tenuring_threshold);
  }
  line(end, "gc,ergo", fmt::format("GC({}) {}work {}", cycle.cycle, work, ms(cycle.work)));
}

void GcLog::put(const TlabsRetired& tlabs) {
  line(tlabs.time, "gc,alloc",
       fmt::format("GC({}) TLAB of thread {}: refills {}, outside {}, waste {:.2f}%, next size {}",
                   tlabs.cycle, tlabs.thread, tlabs.tlab.refills, tlabs.tlab.outside,
                   tlabs.tlab.waste_percent(), kib(tlabs.desired)));
}

void GcLog::put(const AllocationStalled& stall) {
  line(stall.start + stall.duration, "gc,alloc",
       fmt::format("Thread {} waited {} for {}B", stall.thread, ms(stall.duration),
                   stall.request.count));
}

void GcLog::put(const MemoryUncommitted& memory) {
  line(memory.time, "gc,ergo",
       fmt::format("Uncommitted {}, leaving {}", kib(memory.size), kib(memory.usage.committed)));
}

void GcLog::line(Seconds time, std::string_view tags, std::string_view text) {
  out_ << fmt::format("[{:.{}f}s][info][{}] {}\n", time.count(), decimals_, tags, text);
}

}  // namespace heapling
