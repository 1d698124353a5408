#include "heapling/report/formats/trace_writer.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "heapling/report/files/json_text.h"

namespace heapling {
namespace {

constexpr std::uint64_t kMutatorTracks = 100;  // the collector's come first

// Both ends of a slice are rounded to whole nanoseconds, so that neighbours cannot overlap.
double microseconds(Seconds time) { return std::round(time.count() * 1e9) / 1e3; }

}  // namespace

TraceWriter::TraceWriter(std::filesystem::path path) : file_(std::move(path)) {
  file_.stream() << R"({"traceEvents":[)" << '\n'
                 << R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"heapling"}})";
}

void TraceWriter::on(const Event& event) {
  std::visit([this](const auto& each) { this->put(each); }, event);
}

void TraceWriter::commit() {
  file_.stream() << "\n]}\n";
  file_.commit();
}

void TraceWriter::put(const CycleEnded& cycle) {
  slice(
      track(cycle.kind, Row::kCycles), name_of(cycle.kind), cycle.start, cycle.duration,
      fmt::format(R"("cycle":{},"cause":{},"abbreviated":{},"degenerated":{},"marked":{},)"
                  R"("copied":{},"promoted":{})",
                  cycle.cycle, json_string(name_of(cycle.cause)), cycle.abbreviated,
                  cycle.degenerated, cycle.marked.count, cycle.copied.count, cycle.promoted.count));
  if (cycle.nursery == Bytes{}) return;
  counter("nursery", cycle.start + cycle.duration,
          fmt::format(R"("size":{})", cycle.nursery.count));
}

void TraceWriter::put(const PhaseEnded& phase) {
  const bool pause = is_pause(phase.phase);
  std::string args = fmt::format(R"("cycle":{})", phase.cycle);
  if (pause) {
    args += fmt::format(R"(,"reaching_us":{:.3f})", microseconds(phase.reaching));
    usage(phase.start, phase.before);
    usage(phase.start + phase.duration, phase.after);
  }
  slice(track(phase.kind, pause ? Row::kPauses : Row::kPhases), name_of(phase.phase), phase.start,
        phase.duration, args);
}

void TraceWriter::put(const TlabsRetired& tlabs) {
  counter(fmt::format("TLAB of thread {}", tlabs.thread), tlabs.time,
          fmt::format(R"("size":{})", tlabs.desired.count));
}

void TraceWriter::put(const ThreadAttached& thread) {
  name_track(kMutatorTracks + thread.thread, thread.name);
}

void TraceWriter::put(const AllocationStalled& stall) {
  slice(kMutatorTracks + stall.thread, "allocation stall", stall.start, stall.duration,
        fmt::format(R"("request":{})", stall.request.count));
}

void TraceWriter::put(const MemoryUncommitted& memory) { usage(memory.time, memory.usage); }

std::uint64_t TraceWriter::track(CycleKind kind, Row row) {
  constexpr std::array kRows{"cycles", "concurrent phases", "pauses"};
  const auto index = static_cast<std::size_t>(row);
  const std::uint64_t id = 1 + (static_cast<std::size_t>(kind) * kRows.size()) + index;
  if (named_.insert(id).second) name_track(id, fmt::format("{} {}", name_of(kind), kRows[index]));
  return id;
}

void TraceWriter::name_track(std::uint64_t track, std::string_view name) {
  file_.stream()
      << ",\n"
      << fmt::format(R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                     track, json_string(name));
}

void TraceWriter::slice(std::uint64_t track, std::string_view name, Seconds start, Seconds duration,
                        std::string_view args) {
  file_.stream() << ",\n"
                 << fmt::format(R"({{"ph":"X","pid":1,"tid":{},"cat":"gc","name":"{}",)"
                                R"("ts":{:.3f},"dur":{:.3f},"args":{{{}}}}})",
                                track, name, microseconds(start),
                                microseconds(start + duration) - microseconds(start), args);
}

void TraceWriter::counter(std::string_view name, Seconds time, std::string_view args) {
  file_.stream() << ",\n"
                 << fmt::format(R"({{"ph":"C","pid":1,"name":"{}","ts":{:.3f},"args":{{{}}}}})",
                                name, microseconds(time), args);
}

void TraceWriter::usage(Seconds time, const HeapUsage& usage) {
  counter("heap", time,
          fmt::format(R"("young":{},"old":{},"committed":{})", usage.young.count, usage.old.count,
                      usage.committed.count));
}

}  // namespace heapling
