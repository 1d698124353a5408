#include "heapling/gc/stop_the_world/stop_the_world_collector.h"

#include <fmt/format.h>

#include <utility>

#include "heapling/gc/stop_the_world.h"
#include "heapling/threads/barriers.h"

namespace heapling::core {
namespace {

struct LoggingThread final : CollectorState {
  explicit LoggingThread(StoreLog::Held own) : buffer(own) {}
  static LoggingThread& of(const MutatorState& thread) {
    return static_cast<LoggingThread&>(*thread.collector_state);
  }

  StoreLog::Held buffer;
  Bytes charged;  // its position when it last took virtual time, and published its figures
};

}  // namespace

StopTheWorldCollector::StopTheWorldCollector(const Services& services, const CollectorFactory& make)
    : Services(services), algorithm_(make(heap_)), collects_(algorithm_->ever_collects()) {
  publish_usage();
}

StopTheWorldCollector::~StopTheWorldCollector() = default;

// A cycle.

Phase StopTheWorldCollector::run_pause(Seconds requested, const MutatorState* runner) {
  statistics.begin_pause(requested, MutatorState::number_of(runner), usage(), true);
  std::unique_lock guard{lock_};
  const std::optional<CycleKind> partial = algorithm_->partial_kind();
  const bool young_asked = requests.has(CycleKind::kYoung);
  const bool full =
      requests.wants(CycleKind::kFull) || !partial || (young_asked && partial != CycleKind::kYoung);
  Decision cause = requests.take(CycleKind::kYoung);
  if (requests.has(CycleKind::kFull)) cause = requests.take(CycleKind::kFull);
  CycleEnded cycle = statistics.begin_cycle(full ? CycleKind::kFull : *partial, cause);
  const Phase name = full ? Phase::kFull : Phase::kPartial;
  statistics.announce(cycle);

  const Bytes taken = taken_ - std::exchange(taken_at_cycle_, taken_);
  // One collection may follow another at once, and that should not make TLABs tiny.
  if (cause.rule == Rule::kAllocationFailure) tlab_capacity_ = std::max(taken, tlab_capacity_ / 2);
  allocator.retire_tlabs(cycle.cycle);
  spare_tlabs_.clear();
  collect(cycle, name);
  guard.unlock();

  statistics.pause().phase = name;
  statistics.pause().after = cycle.after;
  if (full) statistics.set_live(cycle.marked != Bytes{} ? cycle.marked : cycle.copied);
  statistics.end_cycle(cycle);
  waiters.cycle_ended(cycle);
  waiters.serve();
  statistics.end_pause(cycle);
  return name;
}

void StopTheWorldCollector::collect(CycleEnded& cycle, Phase name) {
  survey(name, cycle.kind);
  for (const SpaceRecord& space : heap_.spaces.all()) {
    if (space.kind == SpaceKind::kYoung && space.used()) heap_.young = space.used();
  }
  if (observer != nullptr) {
    observer->check(Check::kBeforeCollection);
    observer->phase_began(name, cycle);
  }
  name == Phase::kFull ? algorithm_->collect() : algorithm_->collect_partly();
  if (observer != nullptr) {
    observer->check(Check::kAfterCollection);
    observer->phase_began(Phase::kReset, cycle);
  }
  heap_.stores.clear();
  roots.trim();
  for (const SpaceRecord& space : heap_.spaces.all()) heap_.spaces.count_committed(space.used());
  publish_usage();
  survey(Phase::kReset);

  cycle.after = usage();
  cycle.marked = bytes_in(std::exchange(heap_.marked, 0));
  cycle.copied = bytes_in(std::exchange(heap_.copied, 0));
  const Bytes young_survivors = bytes_in(std::exchange(heap_.marked_young, 0));
  heap_.young = {};
  cycle.promoted = cycle.kind == CycleKind::kYoung ? cycle.after.old - cycle.before.old
                                                   : young_survivors - cycle.after.young;
  for (const SpaceRecord& space : heap_.spaces.all()) {
    if (space.kind == SpaceKind::kYoung) cycle.nursery += bytes_in(space.bounds.size());
  }
}

// When there is one.

bool StopTheWorldCollector::pause_due() {
  return requests.wants(CycleKind::kYoung) || requests.wants(CycleKind::kFull);
}

// To a waiting thread, "young" stands for whatever cheaper collection the algorithm has.
std::optional<CycleKind> StopTheWorldCollector::escalate(std::optional<CycleKind> tried,
                                                         Words /*words*/) const {
  if (!collects_ || tried == CycleKind::kFull) return {};
  return tried ? CycleKind::kFull : CycleKind::kYoung;
}

std::optional<CycleKind> StopTheWorldCollector::request(CycleKind kind) {
  if (!collects_) return {};
  if (kind != CycleKind::kYoung) kind = CycleKind::kFull;
  requests.request(kind, {.rule = Rule::kExplicit});
  return kind;
}

// Allocation.

Object StopTheWorldCollector::before_allocation(MutatorState& thread, Header /*header*/) {
  if (thread.attention.load(std::memory_order_relaxed) != 0) mutators.poll(thread);
  const Bytes position = thread.tlab.position();
  Bytes& charged = LoggingThread::of(thread).charged;
  if (position - charged >= 8_KiB) {
    scheduler.step(cost::kByteAllocated, position - std::exchange(charged, position));
    Mutators::publish(thread);
  }
  return {};
}

// Any size from `needed` up will do, or small gaps would be of no use.
Range StopTheWorldCollector::allocate_tlab(MutatorState& /*thread*/, Words needed,
                                           const TlabRequest& request) {
  const std::scoped_lock guard{lock_};
  while (!spare_tlabs_.empty() && spare_tlabs_.back().size() < needed) spare_tlabs_.pop_back();
  if (spare_tlabs_.empty()) return allocate(needed, words_in(request.wanted));
  const Range spare = spare_tlabs_.back();
  spare_tlabs_.pop_back();
  return spare;
}

Object StopTheWorldCollector::allocate_outside(Words words) {
  const std::scoped_lock guard{lock_};
  const Range range = allocate(words, words);
  if (!range) return {};
  // Both parts are parsable, even before the object has its header.
  fill(range.begin, range.begin + words);
  fill(range.begin + words, range.end);
  return {static_cast<Offset>(range.begin)};
}

Range StopTheWorldCollector::allocate(Words least, Words wanted) {
  const heapling::Range given = algorithm_->allocate(bytes_in(least), bytes_in(wanted));
  if (!given) return {};
  const Range range{given.begin.offset, given.end.offset};
  const SpaceRecord* space = heap_.spaces.at(range.begin);
  if (space == nullptr || range.end > space->top || range.end < range.begin + least) {
    throw BrokenHeap{"spaces",
                     fmt::format("allocate() was asked for at least {} bytes. It gave {}.\n",
                                 bytes_in(least).count,
                                 range.end < range.begin + least
                                     ? "fewer"
                                     : "memory that is not below the top of a space")};
  }
  if (observer != nullptr) observer->handed_out(range);
  taken_ += bytes_in(range.size());
  heap_.spaces.count_committed(range);
  publish_usage();
  return range;
}

// Threads and barriers.

std::unique_ptr<CollectorState> StopTheWorldCollector::attach() {
  const std::scoped_lock guard{lock_};
  return std::make_unique<LoggingThread>(heap_.stores.take_buffer());
}

void StopTheWorldCollector::detach(MutatorState& thread, Range unused_tlab) {
  const std::scoped_lock guard{lock_};
  heap_.stores.give_back(LoggingThread::of(thread).buffer);
  if (unused_tlab) spare_tlabs_.push_back(unused_tlab);
}

// A heap with a history sends every store here, so the fast path's tests are made again.
void StopTheWorldCollector::store_barrier(MutatorState& thread, AnySlot slot, Object overwritten,
                                          Object stored) {
  const State space = slot.state();
  if ((space & state::kGuarded) == 0) return;
  if ((space & state::kOld) != 0 && (stored.state() & state::kYoung) == 0) return;
  heap_.stores.add(*LoggingThread::of(thread).buffer, slot, overwritten);
}

Object StopTheWorldCollector::weak_barrier(MutatorState& /*thread*/, ReferenceSlot handle) {
  return {load(handle)};
}

// Figures and pictures.

void StopTheWorldCollector::start() {
  timer_.emplace(scheduler, "gc-events", [this] { return look(); });
}

// It never waits for the lock, which would hold events up for a whole collection.
Seconds StopTheWorldCollector::look() {
  bool allocated = true;
  if (const std::unique_lock guard{lock_, std::try_to_lock}) {
    allocated = std::exchange(taken_at_look_, taken_) != taken_;
    survey({});
  }
  events.deliver();
  const Seconds now = scheduler.now();
  return now + sleep_.next(now, allocated);
}

void StopTheWorldCollector::survey(std::optional<Phase> during,
                                   std::optional<CycleKind> collecting) {
  const Seconds now = scheduler.now();
  if (!events.survey_due(now, during)) return;
  events.post(RegionsSurveyed{now, during, usage(), taken_, heap_.spaces.survey(collecting)});
}

void StopTheWorldCollector::publish_usage() {
  const HeapUsage now = heap_.spaces.usage();
  young_.store(now.young, std::memory_order_relaxed);
  old_.store(now.old, std::memory_order_relaxed);
  committed_.store(now.committed, std::memory_order_relaxed);
}

HeapUsage StopTheWorldCollector::usage() const {
  return {young_.load(std::memory_order_relaxed), old_.load(std::memory_order_relaxed),
          committed_.load(std::memory_order_relaxed)};
}

Range StopTheWorldCollector::objects_at(Offset place) {
  const SpaceRecord* space = heap_.spaces.at(place);
  return space != nullptr ? space->used() : Range{};
}

}  // namespace heapling::core
