#include "heapling/report/formats/jfr_writer.h"

#include <algorithm>
#include <cmath>

namespace heapling {
namespace {

using jfr::Buffer;

constexpr std::size_t kChunkBytes = 1U << 20U;
constexpr std::size_t kChunkStacks = 2048;
constexpr std::uint64_t kNull = 0;
constexpr std::uint64_t kOnlyFrameType = 1;
constexpr std::uint32_t kNoLine = 0xFFFF'FFFF;  // -1
// Mutators are numbered from 1, and readers take an id of 0 for "none".
constexpr std::uint32_t kCollectorThread = 0x7FFF'FFFF;

std::uint64_t nanoseconds(Seconds time) {
  return static_cast<std::uint64_t>(std::llround(std::max(0.0, time.count()) * 1e9));
}

// Java has no function without a class. The enclosing scope stands in, or else the file.
std::pair<std::string, std::string> class_and_method(const StackFrame& frame) {
  const std::string& name = frame.function;
  const std::size_t colons = name.rfind("::", name.find_first_of("<("));
  if (colons != std::string::npos) return {name.substr(0, colons), name.substr(colons + 2)};
  return {frame.file.empty() ? "native" : std::filesystem::path(frame.file).stem().string(), name};
}

// "[B" for "byte[]", and "[[LNode;" for "Node[][]".
std::string jvm_name(std::string_view type) {
  std::string dimensions;
  for (; type.ends_with("[]"); type.remove_suffix(2)) dimensions += '[';
  if (dimensions.empty()) return std::string(type);
  return type == "byte" ? dimensions + 'B' : dimensions.append("L").append(type) + ';';
}

}  // namespace

void JfrWriter::begin(const RecordingStart& start) {
  start_ = start;
  chunk_start_ = chunk_end_ = start.time;
  epoch_ = std::chrono::system_clock::now().time_since_epoch() -
           std::chrono::nanoseconds(nanoseconds(start.time));
}

void JfrWriter::write(const RecordedEvent& event) {
  if (events_.bytes().size() >= kChunkBytes || stacks_.entries().size() >= kChunkStacks) {
    end_chunk(false);
  }
  std::visit([this](const auto& each) { put(each); }, event);
}

void JfrWriter::commit() {
  end_chunk(true);
  file_.commit();
}

std::uint32_t JfrWriter::thread_key(std::uint32_t thread, const std::string& name) {
  threads_.try_emplace(thread, name);
  return thread;
}

// Also stretches the chunk over the event.
std::uint64_t JfrWriter::ticks(Seconds start, Seconds duration) {
  chunk_end_ = std::max(chunk_end_, start + duration);
  return nanoseconds(start);
}

void JfrWriter::put(const AllocationEvent& event) {
  const bool has_stack = !event.stack.return_addresses.empty() || !event.stack.supplied.empty();
  Buffer common;
  common.put(ticks(event.time), thread_key(event.thread, event.thread_name),
             has_stack ? stacks_(event.stack) : kNull, classes_(jvm_name(event.type)));
  if (event.kind == EventType::kAllocationSample) {
    events_.put_record(jfr::kAllocationSample, common, event.weight.count);
  } else if (event.kind == EventType::kNewTlab) {
    events_.put_record(jfr::kInNewTlab, common, event.size.count, event.tlab_size.count);
  } else {
    events_.put_record(jfr::kOutsideTlab, common, event.size.count);
  }
}

void JfrWriter::put(const CollectionEvent& event) {
  Buffer when;
  when.put(ticks(event.start, event.duration), nanoseconds(event.duration));
  events_.put_record(jfr::kCollection, when, thread_key(kCollectorThread, "collector"), event.cycle,
                     name_of(event.outcome()), name_of(event.cause),
                     nanoseconds(event.sum_of_pauses), nanoseconds(event.longest_pause));
  if (event.kind == CycleKind::kYoung || event.kind == CycleKind::kPromotion) {
    events_.put_record(jfr::kYoungCollection, when, event.cycle, event.tenuring_threshold);
  } else {
    events_.put_record(jfr::kOldCollection, when, event.cycle);
  }
}

void JfrWriter::put(const PhaseEnded& event) {
  events_.put_record(is_pause(event.phase) ? jfr::kPause : jfr::kConcurrent,
                     ticks(event.start, event.duration), nanoseconds(event.duration),
                     thread_key(kCollectorThread, "collector"), event.cycle, name_of(event.phase));
}

void JfrWriter::put(const HeapSummaryEvent& event) {
  const std::uint64_t committed = event.usage.committed.count;
  const std::uint64_t reserved = start_.heap_size.count;
  events_.put_record(jfr::kHeapSummary, ticks(event.time), event.cycle,
                     std::string_view(event.after ? "After GC" : "Before GC"), start_.heap_address,
                     start_.heap_address + committed, committed, start_.heap_address + reserved,
                     reserved, event.usage.used().count);
}

// Each pool adds to the ones after it, and goes into the file after them.
Buffer JfrWriter::take_pools() {
  Buffer pools;
  pools.put(jfr::kFrameType, 1U, kOnlyFrameType, std::string_view("Native"));
  unsigned count = 1;
  const auto add_pool = [&](jfr::TypeId type, std::size_t size, const Buffer& entries) {
    if (size == 0) return;  // the JDK's reader fails on an empty pool
    pools = Buffer{}.put(type, size, entries, pools);
    ++count;
  };
  const auto pool = [&](jfr::TypeId type, const auto& numbering, auto put_fields) {
    Buffer entries;
    for (const auto& [value, key] : numbering.entries()) put_fields(entries.put(key), value);
    add_pool(type, numbering.entries().size(), entries);
  };
  Buffer threads;
  for (const auto& [id, name] : threads_) threads.put(id, name, id, name, id, kNull, false);
  add_pool(jfr::kThread, threads_.size(), threads);
  pool(jfr::kStackTrace, stacks_, [&](Buffer& out, const CallStack& stack) {
    const std::vector<StackFrame> frames = symbolizer_.frames_of(stack);
    out.put(stack.truncated, frames.size());
    for (const StackFrame& frame : frames) {
      out.put(methods_(class_and_method(frame)),
              frame.line > 0 ? static_cast<std::uint32_t>(frame.line) : kNoLine, 0U,
              kOnlyFrameType);
    }
  });
  pool(jfr::kMethod, methods_, [&](Buffer& out, const auto& method) {
    out.put(classes_(method.first), symbols_(method.second)).put(symbols_("()V"), 0U, false);
  });
  pool(jfr::kClass, classes_,
       [&](Buffer& out, const std::string& name) { out.put(kNull, symbols_(name), 0U, false); });
  pool(jfr::kSymbol, symbols_, [](Buffer& out, const std::string& text) { out.put(text); });
  threads_.clear();
  stacks_.clear();
  return Buffer{}.put(count, pools);
}

void JfrWriter::end_chunk(bool last) {
  static const Buffer metadata = jfr::metadata();
  constexpr std::size_t kHeaderBytes = 68;
  const std::uint64_t start = nanoseconds(chunk_start_);
  const std::size_t checkpoint_at = kHeaderBytes + events_.bytes().size();
  events_.put_record(jfr::kCheckpoint, start, /*duration*/ 0U, /*previous*/ 0U, /*kind*/ 0U,
                     take_pools());
  const std::size_t metadata_at = kHeaderBytes + events_.bytes().size();
  events_.put_record(jfr::kMetadata, start, metadata);

  Buffer header;
  header.put_big_endian(0x464C5200'0002'0001, 8);  // "FLR", version 2.1
  for (const std::uint64_t field : std::initializer_list<std::uint64_t>{
           kHeaderBytes + events_.bytes().size(), checkpoint_at, metadata_at,
           static_cast<std::uint64_t>(epoch_.count()) + start, nanoseconds(chunk_end_) - start,
           start, nanoseconds(Seconds{1})}) {
    header.put_big_endian(field, 8);
  }
  header.put_big_endian(last ? 3 : 1, 4);  // finished; compressed integers; perhaps the last
  file_.stream() << header.bytes() << events_.bytes();
  events_ = {};
  chunk_start_ = chunk_end_;
}

}  // namespace heapling
