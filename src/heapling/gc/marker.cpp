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
  static constexpr std::size_t kSize = 32;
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
  for (Region* region : prefetched(snapshot_)) {
    publish(region->marked, true);
    region->live.store(0, std::memory_order_relaxed);
    region->change_state(state::kSnapshot);
  }
}

// Depth first while the next object is close to the last, since that reads memory in order and
// repeats a pattern of branches. An object further off waits in the queue for its cache miss.
[[gnu::flatten]] void Marker::trace(Tracer& tracer) {
  Packet& stack = tracer.marking;
  const auto visit = [&](auto slot) { shade(slot.target(), tracer); };
  PrefetchQueue queue;
  LiveTally tally;
  Streak streak;
  for (std::ptrdiff_t budget = 4 * kBatchSize; budget > 0; --budget) {
    Object object;
    if (stack.empty() || queue.full()) {
      if (queue.empty()) return;
      object = queue.pop();
    } else {
      const Work work = stack.back();
      stack.pop_back();
      object = work.object();
      if (work.kind() == Work::Kind::kElements) [[unlikely]] {
        visit_chunk(work, stack, visit);
        budget -= kChunkSize / 4;
        scheduler_.step();
        continue;
      }
      if (!streak.is_near(object)) {
        __builtin_prefetch(object.address());
        bitmap_.prefetch(object);
        queue.push(object);
        continue;
      }
    }

    streak.visit(object);
    if (!bitmap_.mark(object)) continue;
    const Header header = object.header();
    tally.add(regions_.of(object.offset), header.words());
    scheduler_.step(cost::kByteMarked, bytes_in(header.words()));
    if (history_ != nullptr) [[unlikely]]
      history_->marked(object);
    if (header.shape() == Shape::kFields) {
      for_each_field(object, header, visit);
    } else if (header.shape() != Shape::kPlain) {
      stack.push_back(Work::elements(object, 0));
    }
  }
  while (!queue.empty()) stack.push_back(Work::of(queue.pop()));
}

Bytes Marker::finish() {
  Words live = 0;
  RegionList dead;
  dead.reserve(prefetched(snapshot_).size());
  std::erase_if(regions_.old(), [&](Region* region) {
    if (!region->marked) return false;
    live += region->live.load(std::memory_order_relaxed);
    const bool empty = region->live.load(std::memory_order_relaxed) == 0;
    if (empty) {
      dead.push_back(region);
    } else {
      region->change_state(0, state::kSnapshot);
    }
    return empty;
  });
  regions_.release(dead);
  std::erase_if(snapshot_, [](const Region* region) { return !region->marked; });
  return bytes_in(live);
}

}  // namespace heapling::core
