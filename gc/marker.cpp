#include "heapling/gc/marker.h"

#include <array>
#include <bit>

#include "heapling/gc/prefetch.h"

namespace heapling::core {
namespace {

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

// Without a branch, so that the cache misses in the bitmap overlap.
void Marker::filter(Packet& log) const {
  auto end = log.begin();
  for (const Work work : log) {
    *end = work;
    end += bitmap_.is_marked(work.object()) ? 0 : 1;
  }
  log.erase(end, log.end());
}

// Marked first, or in a well-connected graph the stack would grow with the edges.
[[gnu::always_inline]] inline void Marker::mark_and_push(Object object, Tracer& tracer) {
  if ((object.state() & state::kSnapshot) != 0 && bitmap_.mark(object)) {
    tracer.marking.push_back(Work::grey(object));
  }
}

void Marker::trace(Tracer& tracer) {
  LiveTally tally;
  std::ptrdiff_t budget = 4 * kBatchSize;
  const auto prefetch_mark = [&](auto slot) {
    if (const Object target = slot.target()) bitmap_.prefetch(target);
  };
  const auto start = [&](Work work) {
    const Object object = work.object();
    if (work.kind() == Work::Kind::kElements) {
      visit_chunk(work, tracer.marking, [&](auto slot) { shade(slot.target(), tracer); });
      budget -= kChunkSize / 4;
      scheduler_.step();
      return false;
    }
    __builtin_prefetch(object.address());
    bitmap_.prefetch(object);
    return true;
  };
  const auto look = [&](Work work) {
    const Object object = work.object();
    if (object.header().shape() == Shape::kPlain || has_many_slots(object.header())) return;
    if (!work.is_grey() && bitmap_.is_marked(object)) return;
    prefetch_neighbours(object, 2 * kLineWords);
    for_each_slot(object, prefetch_mark);
  };
  const auto finish = [&](Work work) {
    const Object object = work.object();
    if (!work.is_grey() && !bitmap_.mark(object)) return;
    const Header header = object.header();
    Region& region = regions_.of(object.offset);
    if (header.shape() != Shape::kPlain) {
      tally.add(region, mark_cluster(object, tracer, budget));
    } else {
      observe(object, header);
      tally.add(region, header.words());
    }
  };
  trace_in_stages(tracer.marking, budget, start, look, finish);
}

// `first` is marked already. Returns its size and that of the others which this call marked: two
// threads may scan one object, but only one sets its bit.
[[gnu::noinline]] Words Marker::mark_cluster(Object first, Tracer& tracer, std::ptrdiff_t& budget) {
  Cluster cluster{first};
  std::array<Offset, Cluster::kWords> grey;
  std::size_t depth = 0;
  std::size_t count = 0;
  Words words = 0;
  for (Object object = first;; object = {grey[--depth]}) {
    prefetch_ahead(object, count++);
    const Header header = object.header();
    words += header.words();
    observe(object, header);
    scan(object, header, tracer.marking, [&](auto slot) __attribute__((always_inline)) {
      const Object target = slot.target();
      if (!cluster.could_hold(target)) {
        if (!target) return;
        --budget;
        mark_and_push(target, tracer);
      } else if (!bitmap_.is_marked(target) && cluster.add(target)) {
        grey[depth++] = target.offset;
      }
    });
    if (depth == 0) break;
  }
  budget -= static_cast<std::ptrdiff_t>(count);

  if (count == 1) return words;
  cluster.remove(first);
  cluster.for_each_block([&](Offset block, std::uint64_t members) {
    for (std::uint64_t lost = bitmap_.mark(block, members); lost != 0; lost &= lost - 1) {
      words -= Object{block + std::countr_zero(lost)}.header().words();
    }
  });
  return words;
}

[[gnu::always_inline]] inline void Marker::observe(Object object, Header header) {
  if (!scheduler_.deterministic()) [[likely]]
    return;
  scheduler_.step(cost::kByteMarked, bytes_in(header.words()));
  if (history_ != nullptr) history_->marked(object);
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
