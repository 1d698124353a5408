#include "heapling/gc/concurrent/marker.h"

#include "heapling/gc/concurrent/speed/marked_cluster.h"

namespace heapling::core {

// The textbook's loop: take an object from the stack, mark it, and push what it points to. An
// object that a barrier has logged is not marked yet. One that a scan has pushed is grey.
void Marker::trace(Tracer& tracer) {
  LiveTally tally{reached_};
  std::ptrdiff_t budget = 4 * kBatchSize;
  const auto mark = [&](Work work) {
    const Object object = work.object();
    if (!work.is_grey() && !bitmap_.mark(object)) return;
    const Header header = object.header();
    const bool plain = header.shape() == Shape::kPlain;
    const Words more =
        plain ? bitmap_.mark(blacken(object, header)) : scan_from(object, tracer, budget);
    Region& region = regions_.of(object.offset);
    tally.add(region, region.humongous() ? header.words() : 1 + more);
  };
  const auto scan_elements = [&](Work work) {
    visit_chunk(work, tracer.marking, [&](auto slot) { shade(slot.target(), tracer); });
    budget -= kChunkSize / 4;
    scheduler_.step();
  };
  work_through(tracer.marking, budget, MarkerPrefetcher{bitmap_}, mark, scan_elements);
}

// Scans `first`, and the neighbours that it leads to. Returns how many more words it marked.
[[gnu::noinline]] Words Marker::scan_from(Object first, Tracer& tracer, std::ptrdiff_t& budget) {
  Cluster members{first};
  MarkedCluster::Grey grey;
  MarkedCluster cluster{first, bitmap_, members, grey};
  for (Object object = first; object; object = cluster.next()) {
    const Header header = object.header();
    cluster.cover(blacken(object, header));
    scan(object, header, tracer.marking, [&](auto slot) __attribute__((always_inline)) {
      const Object target = slot.target();
      if (cluster.adopt(target) || !target) return;
      --budget;
      // Marked before it is pushed, or in a well-connected graph the stack would grow with the
      // edges.
      if ((target.state() & state::kSnapshot) != 0 && bitmap_.mark(target)) {
        tracer.marking.push_back(Work::grey(target));
      }
    });
  }
  budget -= static_cast<std::ptrdiff_t>(cluster.count());
  return cluster.publish();
}

// Returns the words that are left to mark: all but the first. A humongous object has no holes
// beside it, and keeps to that one bit.
[[gnu::always_inline]] inline Range Marker::blacken(Object object, Header header) {
  if (observer_ != nullptr) [[unlikely]]
    observer_->marked(object);
  if (header.words() > kGranuleWords && regions_.of(object.offset).humongous()) return {};
  return {Words{object.offset} + 1, object.offset + header.words()};
}

void Marker::count_as_live(Range hole) {
  if ((state_at(hole.begin) & state::kSnapshot) == 0) return;
  regions_.of(static_cast<Offset>(hole.begin)).live.fetch_add(bitmap_.mark(hole), kRelaxed);
}

void Marker::count_as_dead(Range unused) {
  if ((state_at(unused.begin) & state::kSnapshot) == 0) return;
  bitmap_.unmark(unused);
  regions_.of(static_cast<Offset>(unused.begin)).live.fetch_sub(unused.size(), kRelaxed);
}

void Marker::start() {
  ++epoch_;
  snapshot_ = regions_.old();
  for (Region* region : prefetched(snapshot_)) {
    publish(region->marked, true);
    region->live.store(0, std::memory_order_relaxed);
    region->change_state(state::kSnapshot);
  }
}

// Without a branch, so that the cache misses in the bitmap overlap.
void Marker::filter(Packet& log) const {
  auto end = log.begin();
  for (const Work work : log) {
    *end = work;
    end += bitmap_.is_marked(work.object()) ? 0 : 1;
  }
  log.erase(end, log.end());
}

Bytes Marker::finish() {
  bitmap_.swap(last_bitmap_);
  stale_ = std::exchange(in_last_bitmap_, {});
  RegionList dead;
  dead.reserve(prefetched(snapshot_).size());
  std::erase_if(regions_.old(), [&](Region* region) {
    if (!region->marked) return false;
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
  return bytes_in(reached_.exchange(0, kRelaxed));
}

}  // namespace heapling::core
