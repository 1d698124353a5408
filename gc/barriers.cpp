#include "heapling/gc/barriers.h"

#include "heapling/gc/collector.h"

namespace heapling::core {
namespace {

// A mutator is likely to go on to the neighbours of what it reads, but should not be kept long.
constexpr std::size_t kMostForABarrier = 64;

void log_for_marking(MutatorState& thread, Object object) {
  Collector& gc = thread.collector;
  if (gc.cycles.major().phase != Phase::kMark) return;
  if (gc.settings.broken_barrier == Barrier::kSatb) return;
  Marker::shade(object, thread.tracer);
  Packet& log = thread.tracer.marking;
  if (log.size() < kPacketSize) return;
  // Not one by one as they come: each look at the bitmap would be a cache miss waited for.
  gc.marker.filter(log);
  if (log.size() >= kPacketSize / 2) gc.cycles.major().job.add(log);
}

}  // namespace

template <class Bits>
Bits load_slowly(Slot<Bits> slot, Bits bits) {
  MutatorState& thread = *MutatorState::current();
  Collector& gc = thread.collector;
  const Object object = slot.decode(bits);
  if (gc.history) gc.history->read(slot.address, object);
  if ((object.state() & state::kCollectionSet) == 0) return bits;
  if (gc.settings.broken_barrier == Barrier::kLoad) {
    gc.verifier->check_not_husk(object);
    return bits;
  }

  gc.scheduler.step();
  const Object fresh = gc.evacuator.forward(object, thread.tracer, kMostForABarrier);
  gc.scheduler.step();
  slot.heal(object, fresh);
  Packet& buffer = thread.tracer.evacuating;
  if (buffer.size() >= kPacketSize) gc.cycles.evacuating().job.add(buffer);
  return slot.encode(fresh);
}

template <class Bits>
void store_slowly(Slot<Bits> slot, Object overwritten, Object stored) {
  MutatorState& thread = *MutatorState::current();
  Collector& gc = thread.collector;
  // Without the load barrier, the collector must not run while the caller holds references.
  if (gc.settings.broken_barrier != Barrier::kLoad) gc.scheduler.step();
  if (gc.history) gc.history->wrote(slot.address, overwritten, stored);
  log_for_marking(thread, overwritten);

  if ((slot.state() & state::kOld) == 0 || (stored.state() & state::kYoung) == 0) return;
  // An eden object came after the last flip, so storing it has already remembered this slot. That
  // cannot be said of a survivor: the evacuator may yet find it gone and forget the slot.
  if ((overwritten.state() & state::kEden) != 0) return;
  if (gc.settings.broken_barrier == Barrier::kRemembered) return;
  if (gc.remembered.remember(Work::of(slot), thread.tracer)) {
    gc.agenda.request(CycleKind::kYoung, {.rule = Rule::kRememberedSetFull});
    gc.safepoint.poke();  // only a request: this thread is running, so no pause can
  }
}

template std::uint32_t load_slowly(ReferenceSlot, std::uint32_t);
template std::uint64_t load_slowly(TaggedSlot, std::uint64_t);
template void store_slowly(ReferenceSlot, Object, Object);
template void store_slowly(TaggedSlot, Object, Object);

void store_global(ReferenceSlot handle, Object stored) {
  MutatorState& thread = *MutatorState::current();
  const Object overwritten = handle.target();
  if (thread.collector.history) {
    thread.collector.history->wrote(handle.address, overwritten, stored);
  }
  log_for_marking(thread, overwritten);
  handle.store(stored.offset);
}

// While tracing, reading a weak handle keeps its target alive, like reading any other slot. After
// it the verdict is in: reviving an object then would leave it with unmarked or freed children.
Object load_weak(ReferenceSlot handle) {
  MutatorState& thread = *MutatorState::current();
  Collector& gc = thread.collector;
  const bool evacuated = gc.cycles.evacuating().phase == Phase::kForwardWeak;
  const Object object = evacuated ? Evacuator::survivor(handle.target()) : Object{load(handle)};
  if (gc.cycles.major().phase == Phase::kSelect) {
    return gc.marker.is_unmarked(object) ? Object{} : object;
  }
  // A young cycle can be at its weak pass while marking goes on.
  log_for_marking(thread, object);
  return object;
}

}  // namespace heapling::core
