// recording.h: a span of a heap's events, as in JDK Flight Recorder. Several may run at once.
//
// When stop() returns the sink has had every event, and will get no more. sampler/recorder.h says
// which events those are.
#pragma once

#include <deque>

#include "heapling/runtime/heap.h"

namespace heapling {

// Starting, changing and stopping one are safepoints. It must stop before its heap is destroyed.
class Recording final : private RecordingSink {
 public:
  static constexpr std::size_t kMaxEvents = 100'000;

  // Keeps the newest kMaxEvents for events().
  Recording(Heap& heap, const RecordingOptions& options) : Recording(heap, options, nullptr) {}
  // Streams them to a sink, such as a JfrWriter.
  Recording(Heap& heap, const RecordingOptions& options, RecordingSink& sink)
      : Recording(heap, options, &sink) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() override { stop(); }

  void change(const RecordingOptions& options);
  void stop();
  // Once it has stopped.
  const std::deque<RecordedEvent>& events() const;

 private:
  Recording(Heap& heap, const RecordingOptions& options, RecordingSink* sink);
  void write(const RecordedEvent& event) override;

  Heap* heap_;  // null once stopped
  RecordingSink* sink_;
  std::deque<RecordedEvent> events_;
};

}  // namespace heapling
