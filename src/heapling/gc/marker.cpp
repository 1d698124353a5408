#include "heapling/gc/marker.h"

#include <array>

namespace heapling::core {
namespace {

// Objects wait here between being prefetched and being read, so that their cache misses overlap.
class PrefetchQueue {
 public:
  bool empty() const { return head_ == tail_; }
  bool full() const { return tail_ - head_ == kSize; }
  void push(Object object) { objects_[tail_++ % kSize] = object; }
  Object pop() { return objects_[head_++ % kSize]; }

 private:
  static constexpr std::size_t kSize = 16;
  std::array<Object, kSize> objects_;
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
};

// Adds up a run of objects in one region, so that the shared counter is touched once for them all.
class LiveTally {
 public:
  LiveTally() = default;
  LiveTally(const LiveTally&) = delete;
  LiveTally& operator=(const LiveTally&) = delete;
  ~LiveTally() { flush(); }

  void add(Region& region, Words words) {
    if (&region != region_) flush();
    region_ = &region;
    words_ += words;
  }

 private:
  void flush() {
    if (region_ != nullptr) region_->live.fetch_add(words_, std::memory_order_relaxed);
    words_ = 0;
  }

  Region* region_ = nullptr;
  Words words_ = 0;
};

}  // namespace

void Marker::start() {
  ++epoch_;
  snapshot_ = regions_.old();
  for (Region* region : snapshot_) {
    region->marked = true;
    region->live.store(0, std::memory_order_relaxed);
    region->change_state(state::kSnapshot);
  }
}

void Marker::trace(Tracer& tracer) {
  Packet& stack = tracer.marking;
  const auto visit = [&](auto slot) { shade(slot.target(), tracer); };
  PrefetchQueue queue;
  LiveTally tally;

  std::ptrdiff_t budget = kBatchSize;
  for (;;) {
    while (budget > 0 && !stack.empty() && !queue.full()) {
      const Work work = stack.back();
      stack.pop_back();
      if (work.kind() == Work::Kind::kElements) [[unlikely]] {
        visit_chunk(work, stack, visit);
        budget -= kChunkSize / 4;
        scheduler_.step();
        continue;
      }
      --budget;
      __builtin_prefetch(work.object().address());
      bitmap_.prefetch(work.object());
      queue.push(work.object());
    }
    if (queue.empty()) return;

    const Object object = queue.pop();
    if (!bitmap_.mark(object)) continue;
    const Header header = object.header();
    tally.add(regions_.of(object.offset), header.words());
    scheduler_.step(cost::kByteMarked * bytes_in(header.words()).count);
    if (history_ != nullptr) [[unlikely]]
      history_->marked(object);
    if (header.shape() == Shape::kFields) {
      for_each_field(object, header, visit);
    } else if (header.shape() != Shape::kPlain) {
      stack.push_back(Work::elements(object, 0));
    }
  }
}

Bytes Marker::finish() {
  Words live = 0;
  std::erase_if(regions_.old(), [&](Region* region) {
    if (!region->marked) return false;
    live += region->live.load(std::memory_order_relaxed);
    const bool empty = region->live.load(std::memory_order_relaxed) == 0;
    if (empty) {
      regions_.release(*region);
    } else {
      region->change_state(0, state::kSnapshot);
    }
    return empty;
  });
  std::erase_if(snapshot_, [](const Region* region) { return !region->marked; });
  return bytes_in(live);
}

}  // namespace heapling::core
