// jfr_writer.h: a recording as a JDK Flight Recorder file, under the JDK's own event names.
//
// Invariant "a chunk at a time": only the current chunk and its tables are in memory, however
// long the recording. Readers remember keys from one chunk to the next, so none is used twice.
#pragma once

#include <chrono>
#include <filesystem>

#include "heapling/report/jfr_encoding.h"
#include "heapling/report/numbering.h"
#include "heapling/report/output_file.h"
#include "heapling/sampler/recorder.h"

namespace heapling {

class JfrWriter final : public RecordingSink {
 public:
  explicit JfrWriter(std::filesystem::path path) : file_(std::move(path)) {}  // throws OutputError

  void begin(const RecordingStart& start) override;
  void write(const RecordedEvent& event) override;
  // Call once the recording has stopped. Throws OutputError.
  void commit();

 private:
  void put(const AllocationEvent& event);
  void put(const CollectionEvent& event);
  void put(const PhaseEnded& event);
  void put(const HeapSummaryEvent& event);
  std::uint64_t ticks(Seconds start, Seconds duration = {});
  jfr::Buffer take_pools();
  void end_chunk(bool last);

  OutputFile file_;
  RecordingStart start_{};
  std::chrono::nanoseconds epoch_{};  // the heap's time 0, on the wall clock
  Seconds chunk_start_{};
  Seconds chunk_end_{};
  jfr::Buffer events_;
  Symbolizer symbolizer_;
  Numbering<std::pair<std::uint32_t, std::string>> threads_;
  Numbering<CallStack, std::unordered_map<CallStack, std::uint64_t, StackHash>> stacks_;
  Numbering<std::pair<std::string, std::string>> methods_;
  Numbering<std::string> classes_;
  Numbering<std::string> symbols_;
};

}  // namespace heapling
