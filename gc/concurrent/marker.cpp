#include "heapling/gc/concurrent/marker.h"

#include "heapling/gc/concurrent/speed/marked_cluster.h"

namespace heapling::core {

// The textbook's loop: take an object from the stack, mark it, and push what it points to. An
// object that a barrier has logged is not marked yet. One that a scan has pushed is grey.
void Marker::trace(Tracer& tracer) {
  LiveTally tally;
  std::ptrdiff_t budget = 4 * kBatchSize;
  const auto mark = [&](Work work) {
    const Object object = work.object();
    if (!work.is_grey() && !bitmap_.mark(object)) return;
    const Header header = object.header();
    const bool plain = header.shape() == Shape::kPlain;
    tally.add(regions_.of(object.offset),
              plain ? blacken(object, header) : scan_from(object, tracer, budget));
  };
  const auto scan_elements = [&](Work work) {
    visit_chunk(work, tracer.marking, [&](auto slot) { shade(slot.target(), tracer); });
    budget -= kChunkSize / 4;
    scheduler_.step();
  };
  work_through(tracer.marking, budget, MarkerPrefetcher{bitmap_}, mark, scan_elements);
}

// Scans `first`, and the neighbours that it leads to. Returns the size of all that it marked.
[[gnu::noinline]] Words Marker::scan_from(Object first, Tracer& tracer, std::ptrdiff_t& budget) {
  Cluster members{first};
  MarkedCluster::Grey grey;
  MarkedCluster cluster{first, bitmap_, members, grey};
  Words words = 0;
  for (Object object = first; object; object = cluster.next()) {
    const Header header = object.header();
    words += blacken(object, header);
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
  return words - cluster.publish();
}

[[gnu::always_inline]] inline Words Marker::blacken(Object object, Header header) {
  if (observer_ != nullptr) [[unlikely]]
    observer_->marked(object);
  return header.words();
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
