#include "heapling/gc/concurrent/marker.h"

#include "heapling/gc/concurrent/speed/marked_cluster.h"

namespace heapling::core {

// The textbook's loop: take an object from the stack, mark it, and push what it points to. A
// root, or an element of a long array, is not marked yet. Any other object on the stack is grey.
void Marker::trace(Tracer& tracer) {
  MarkBitmap& bitmap = marks();
  MarkedRun plain{bitmap};
  FarTargets far{bitmap, tracer.marking};
  OpenedFirst stack{tracer.marking};
  std::ptrdiff_t budget = 4 * kBatchSize;
  const auto mark = [&](Work work) {
    const Object object = work.object();
    if (!work.is_grey() && bitmap.is_marked(object)) return;
    const Header header = object.header();
    if (header.shape() == Shape::kPlain) return plain.mark(blacken(object, header));
    budget -= scan_from(object, bitmap, tracer.marking, far);
  };
  const auto scan_elements = [&](Work work) {
    visit_chunk(work, tracer.marking, [&](auto slot) { shade(slot.target(), stack); });
    budget -= kChunkSize / 4;
    scheduler_.step();
  };
  while (budget > 0 && !stack.empty()) {
    work_through(stack, budget, MarkerPrefetcher{bitmap}, mark, scan_elements);
    far.push_all();
  }
  stack.close();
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
  const bool humongous = header.words() > kGranuleWords && regions_.of(object.offset).humongous;
  return {object.offset, object.offset + (humongous ? 1 : header.words())};
}

Words Marker::change_hole(Range hole, void (MarkBitmap::*change)(Range), Words growth) {
  if ((state_at(hole.begin) & state::kSnapshot) == 0) return 0;
  Region& region = regions_.of(hole.begin);
  const std::scoped_lock in_step{mutex_of(region)};
  (marks().*change)(hole);
  if (region.counted_in != epoch()) return hole.size();
  region.live.fetch_add(growth, kRelaxed);
  const std::scoped_lock guard{lock_};
  live_ += growth;
  if (std::exchange(region.changed, true)) return hole.size();
  changed_.push_back(&region);
  with_marks_.push_back(region.bounds());
  return hole.size();
}

void Marker::count_live(Region& region) {
  const std::scoped_lock in_step{mutex_of(region)};
  region.counted_in = epoch();
  const Words live = marked_in(region);
  region.live.store(live, kRelaxed);
  region.holes = 0;
  region.changed = false;
  const std::scoped_lock guard{lock_};
  live_ += live;
  (live == 0 ? dead_ : with_marks_).push_back(region.bounds());
}

Words Marker::marked_in(const Region& region) const {
  if (!region.humongous) return marks().count({region.begin, region.end});
  return marks().is_marked({region.begin}) ? region.used_end() - region.begin : 0;
}

void Marker::make_grey(Packet& log) {
  std::erase_if(log, [&](Work work) { return !marks().mark(work.object()); });
  for (Work& work : log) work = Work::grey(work.object());
}

Bytes Marker::finish() {
  // They may have new objects, so they are not released.
  for (const Region* region : changed_) region->bounds().change_state(0, state::kSnapshot);
  changed_.clear();
  regions_.release(dead_, state::kSnapshot);
  dead_.clear();
  stale_.swap(with_last_marks_);
  with_last_marks_.swap(with_marks_);
  with_marks_.clear();
  regions_.change_old(0, state::kSnapshot);
  finished_.fetch_add(1, kRelaxed);
  return bytes_in(std::exchange(live_, 0));
}

void Marker::clear_marks(std::size_t nth) {
  const RegionBounds& it = stale_[nth];
  marks().clear({it.begin, it.begin + (it.humongous ? MarkBitmap::kBlockWords : it.size())});
}

}  // namespace heapling::core
