#include "heapling/runtime/recording.h"

#include <utility>

#include "heapling/runtime/heap_parts.h"

namespace heapling {

Recording::Recording(Heap& heap, const RecordingOptions& options, RecordingSink* sink)
    : heap_(&heap), sink_(sink) {
  const std::span memory = heap.parts().collector->memory().bytes();
  if (sink != nullptr) {
    sink->begin({heap.now(), reinterpret_cast<std::uintptr_t>(memory.data()), {memory.size()}});
  }
  change(options);
}

void Recording::change(const RecordingOptions& options) {
  if (heap_ == nullptr) core::fail_check("a Recording that has stopped cannot be changed");
  heap_->parts().scheduler.throw_if_forked();
  const core::Waiting waiting;
  heap_->sampling().record(*this, options);
}

void Recording::stop() {
  if (heap_ != nullptr && heap_->parts().scheduler.forked()) heap_ = nullptr;  // it is the parent's
  if (heap_ == nullptr) return;
  const core::Waiting waiting;
  std::exchange(heap_, nullptr)->sampling().record(*this, std::nullopt);
}

const std::deque<RecordedEvent>& Recording::events() const {
  if (heap_ != nullptr) core::fail_check("stop a Recording before reading its events");
  return events_;
}

void Recording::write(const RecordedEvent& event) {
  if (sink_ != nullptr) return sink_->write(event);
  if (events_.size() == kMaxEvents) events_.pop_front();
  events_.push_back(event);
}

}  // namespace heapling
