#include "heapling/gc/concurrent/barriers.h"

#include "heapling/gc/concurrent/speed/marked_cluster.h"
#include "heapling/threads/barriers.h"

namespace heapling::core {

// The object is in the collection set. The caller heals the slot with what this returns.
Object Barriers::on_load(Object loaded, Tracer& tracer) {
  // A mutator is likely to go on to the neighbours of what it reads, but should not be kept long.
  constexpr std::size_t kMostCopies = 64;
  scheduler.step();
  const Object fresh = evacuator.forward(loaded, tracer, kMostCopies);
  scheduler.step();
  if (tracer.evacuating.size() >= kPacketSize) cycles.evacuating->queue.add(tracer.evacuating);
  return fresh;
}

void Barriers::on_store(AnySlot slot, Object overwritten, Object stored, Tracer& tracer) {
  log_for_marking(overwritten, tracer);
  if ((slot.state() & state::kOld) == 0 || (stored.state() & state::kYoung) == 0) return;
  // An eden object came after the last flip, so storing it has already remembered this slot. That
  // cannot be said of a survivor: the evacuator may yet find it gone and forget the slot.
  if ((overwritten.state() & state::kEden) != 0) return;
  if (remembered.remember(Work::of(slot), tracer)) {
    requests.request(CycleKind::kYoung, {.rule = Rule::kRememberedSetFull});
    safepoint.poke();  // only a request: this thread is running, so no pause can
  }
}

void Barriers::log_for_marking(Object object, Tracer& tracer) {
  if (cycles.major.phase != Phase::kMark) return;
  tracer.marking.reserve(kPacketSize);
  Marker::shade(object, tracer.marking);
  if (tracer.marking.size() < kPacketSize) return;
  // Not one by one as they come: each look at the bitmap would be a cache miss waited for.
  drop_marked(tracer.marking, marker.marks());
  if (tracer.marking.size() < kPacketSize / 2) return;
  marker.make_grey(tracer.marking);
  cycles.major.queue.add(tracer.marking);
}

// While tracing, reading a weak handle keeps its target alive, like reading any other slot. After
// it the verdict is in: reviving an object then would leave it with unmarked or freed children.
Object Barriers::on_weak_load(ReferenceSlot handle, Tracer& tracer) {
  const bool evacuated = cycles.evacuating->phase == Phase::kForwardWeak;
  const Object object = evacuated ? Evacuator::survivor(handle.target()) : Object{load(handle)};
  if (cycles.major.phase == Phase::kSelect) return marker.is_unmarked(object) ? Object{} : object;
  // A young cycle can be at its weak pass while marking goes on.
  log_for_marking(object, tracer);
  return object;
}

}  // namespace heapling::core
