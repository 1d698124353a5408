// jfr_writer.h: a recording as a JDK Flight Recorder file, under the JDK's own event names.
//
// However long the recording, only the current chunk is in memory, and the names of the program's
// types and functions.
//
// Readers remember keys from chunk to chunk. They ignore a new meaning for an old key, and count a
// thread or class with two keys as two.
#pragma once

#include <chrono>
#include <filesystem>

#include "heapling/report/files/output_file.h"
#include "heapling/report/formats/jfr_encoding.h"
#include "heapling/report/formats/numbering.h"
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
  std::uint32_t thread_key(std::uint32_t thread, const std::string& name);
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
  std::map<std::uint32_t, std::string> threads_;  // these two are of the current chunk
  Numbering<CallStack, std::unordered_map<CallStack, std::uint64_t, StackHash>> stacks_;
  Numbering<std::pair<std::string, std::string>> methods_;
  Numbering<std::string> classes_;
  Numbering<std::string> symbols_;
};

}  // namespace heapling
