#include "heapling/gc/concurrent/marker.h"

#include "heapling/gc/concurrent/speed/marked_cluster.h"

namespace heapling::core {

// The textbook's loop: take an object from the stack, mark it, and push what it points to. An
// object that a barrier has logged is not marked yet. One that a scan has pushed is grey.
void Marker::trace(Tracer& tracer) {
  MarkBitmap& bitmap = marks();
  MarkedRun plain{bitmap};
  FarTargets far{bitmap, tracer.marking};
  std::ptrdiff_t budget = 4 * kBatchSize;
  const auto mark = [&](Work work) {
    const Object object = work.object();
    if (!work.is_grey() && bitmap.is_marked(object)) return;
    const Header header = object.header();
    if (header.shape() == Shape::kPlain) return plain.mark(blacken(object, header));
    budget -= scan_from(object, bitmap, tracer.marking, far);
  };
  const auto scan_elements = [&](Work work) {
    visit_chunk(work, tracer.marking, [&](auto slot) { shade(slot.target(), tracer); });
    budget -= kChunkSize / 4;
    scheduler_.step();
  };
  while (budget > 0 && !tracer.marking.empty()) {
    work_through(tracer.marking, budget, MarkerPrefetcher{bitmap}, mark, scan_elements);
    far.push_all();
  }
  plain.publish();
}

// Marks and scans `first`, and the neighbours that it leads to. Returns how much work that was.
[[gnu::noinline]] std::ptrdiff_t Marker::scan_from(Object first, MarkBitmap& bitmap, Packet& stack,
                                                   FarTargets& far) {
  MarkedCluster::Arrays arrays;
  MarkedCluster cluster{first, bitmap, arrays};
  std::ptrdiff_t work = 0;
  for (Object object = first; object; object = cluster.next(), ++work) {
    const Header header = object.header();
    cluster.mark(blacken(object, header));
    scan(object, header, stack, [&](auto slot) __attribute__((always_inline)) {
      const Object target = slot.target();
      if (cluster.adopt(target) || !target) return;
      far.add(target);
      ++work;
    });
  }
  cluster.publish();
  return work;
}

// Returns the words to mark. A humongous object has no hole beside it, so one bit will do.
[[gnu::always_inline]] inline Range Marker::blacken(Object object, Header header) {
  if (observer_ != nullptr) [[unlikely]]
    observer_->marked(object);
  const bool humongous = header.words() > kGranuleWords && regions_.of(object.offset).humongous();
  return {object.offset, object.offset + (humongous ? 1 : header.words())};
}

Words Marker::count_as(bool live, Range hole) {
  if ((state_at(hole.begin) & state::kSnapshot) == 0) return 0;
  live ? marks().mark_words(hole) : marks().unmark_words(hole);
  // Pairing "counted": releases these bits to count_live(), or else finish() counts again.
  regions_.of(static_cast<Offset>(hole.begin)).counted.exchange(false, std::memory_order_release);
  return hole.size();
}

void Marker::count_live(Region& region) const {
  // Pairing "counted": acquires the bits of the holes that were handed out until now.
  if (region.counted.exchange(true, std::memory_order_acquire)) return;
  region.live.store(marked_in(region), kRelaxed);
}

Words Marker::marked_in(const Region& region) const {
  if (!region.humongous()) return marks().count({region.begin, region.end});
  return marks().is_marked({region.begin}) ? region.used_end() - region.begin : 0;
}

void Marker::start() {
  ++epoch_;
  snapshot_ = regions_.old();
  for (Region* region : prefetched(snapshot_)) {
    publish(region->marked, true);
    region->counted.store(false, kRelaxed);
    region->change_state(state::kSnapshot);
  }
}

// Without a branch, so that the cache misses in the bitmap overlap.
void Marker::filter(Packet& log) const {
  const MarkBitmap& bitmap = marks();
  auto end = log.begin();
  for (const Work work : log) {
    *end = work;
    end += bitmap.is_marked(work.object()) ? 0 : 1;
  }
  log.erase(end, log.end());
}

Bytes Marker::finish() {
  Words live = 0;
  stale_.swap(in_last_bitmap_);
  in_last_bitmap_.clear();
  RegionList dead;
  dead.reserve(prefetched(snapshot_).size());
  std::erase_if(regions_.old(), [&](Region* region) {
    if (!region->marked) return false;
    if (!region->counted.load(kRelaxed)) count_live(*region);
    live += region->live.load(kRelaxed);
    const bool empty = region->live.load(std::memory_order_relaxed) == 0;
    if (empty) {
      dead.push_back(region);
    } else {
      region->change_state(0, state::kSnapshot);
      const Words size = region->humongous() ? MarkBitmap::kBlockWords : region->size();
      in_last_bitmap_.push_back({region->begin, region->begin + size});
    }
    return empty;
  });
  regions_.release(dead);
  std::erase_if(snapshot_, [](const Region* region) { return !region->marked; });
  if (stale_.empty() && !snapshot_.empty()) stale_.emplace_back();  // so the first has a reset too
  finished_.fetch_add(1, kRelaxed);
  return bytes_in(live);
}

}  // namespace heapling::core
