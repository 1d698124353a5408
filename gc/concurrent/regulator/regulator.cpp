#include "heapling/gc/concurrent/regulator/regulator.h"

#include <algorithm>

#include "heapling/heuristics/pacer.h"
#include "heapling/heuristics/reserve.h"
#include "heapling/heuristics/soft_maximum.h"
#include "heapling/heuristics/tenuring.h"
#include "heapling/heuristics/young_trigger.h"

namespace heapling::core {
namespace {

constexpr Bytes kNoLimit = kMaxHeapSize;

bool of_young(CycleKind kind) { return kind < CycleKind::kMajor; }

}  // namespace

Regulator::Regulator(const RegulatorParts& parts, const PolicyFactory& make)
    : RegulatorParts(parts),
      lock_(scheduler),
      major_{.policy = make ? make(settings) : make_policy(settings)},
      nursery_(settings),
      tenuring_threshold_(tenuring_threshold({}, 1, settings.tuning)),
      reserve_limit_(settings.max_size / 2),
      allocating_old_(settings.mode == Mode::kSingle) {
  if (settings.mode == Mode::kGenerational && settings.heuristics == Heuristics::kAdaptive) {
    young_.policy = make_young_policy(settings);
  }
  fit_capacity({}, {});
  replan();
}

void Regulator::check() {
  if (regions.taken_by_mutators().count < next_look_.load(std::memory_order_relaxed)) return;
  // Whoever has the lock is about to publish a new level.
  if (std::unique_lock guard{lock_, std::try_to_lock}) {
    evaluate();
    guard.unlock();
    safepoint.poke();
    workers.enlist();
  }
}

void Regulator::look(Seconds next_sleep) {
  {
    const std::scoped_lock guard{lock_};
    if (next_sleep > Seconds{}) sleep_ = next_sleep;
    evaluate();
  }
  safepoint.poke();
  workers.enlist();
}

// A user's policy may throw, here or in choose_regions(), on a thread with nobody to catch it.
void Regulator::evaluate() try {
  if (requests.stepping()) return;
  const Bytes until_major = ask(major_, CycleKind::kMajor);
  const Bytes until_young = settings.mode == Mode::kSingle ? kNoLimit : evaluate_young();
  const Bytes until_next = std::min(allocating_old_ ? until_major : kNoLimit, until_young);
  next_look_.store((regions.taken_by_mutators() + std::max(until_next, 1_B)).count,
                   std::memory_order_relaxed);
} catch (...) {
  breakdown.break_down();
}

// These two return how much may be allocated before they should be called again.
Bytes Regulator::evaluate_young() {
  if (young_.running) return ask(young_, CycleKind::kYoung);
  const Eden eden{.size = regions.taken_by_mutators() - eden_start_,
                  .emptied = eden_emptied_,
                  .now = scheduler.now(),
                  .allocating_old = allocating_old_};
  const YoungVerdict verdict = young_trigger(eden, nursery_.plan(), settings);
  if (verdict.trigger) {
    requests.request(CycleKind::kYoung, *verdict.trigger);
    return kNoLimit;
  }
  return std::min(verdict.look_again_after,
                  verdict.may_start_early ? ask(young_, CycleKind::kYoung) : kNoLimit);
}

Bytes Regulator::ask(Watch& watch, CycleKind kind) {
  if (!watch.policy) return kNoLimit;
  const Observation heap = observe(kind);
  if (watch.running || requests.has(kind)) {
    watch.policy->observe(heap);
  } else if (const std::optional<Decision> decision = watch.policy->should_start(heap)) {
    requests.request(kind, *decision);
  } else {
    return heap.available - watch.policy->trigger_level();
  }
  return kNoLimit;
}

Observation Regulator::observe(CycleKind kind) const {
  const HeapUsage usage = regions.usage();
  const Bytes taken = regions.taken_by_mutators();
  Observation heap{.now = scheduler.now(), .sleep = sleep_, .capacity = capacity_};
  if (of_young(kind)) {
    heap.available = capacity_ - usage.used() - regions.reserve();
    heap.allocated = taken;
  } else {
    heap.unaided = !workers.have_a_processor();
    const Bytes for_young = allocating_old_ ? Bytes{} : nursery_.least_room();
    heap.available = capacity_ - usage.old - for_young - copy_room_;
    // Not the region just begun. Each cycle retires that one, so in a nearly full heap a few
    // objects would be reason enough for the next, and the program would hardly move.
    const Bytes filled = taken - eden_start_ - settings.region_size;
    heap.allocated = promoted_ + (allocating_old_ ? filled : Bytes{});
  }
  const bool by_region = of_young(kind) || allocating_old_;
  heap.refills = by_region ? taken.count / settings.region_size.count : promotions_;
  return heap;
}

void Regulator::explicit_request() {
  const std::scoped_lock guard{lock_};
  major_.policy->explicit_request();
}

void Regulator::choose_regions(const RegionList& marked_regions) try {
  chosen_.clear();  // first, since a user's policy may throw
  std::vector<Candidate> candidates;
  CollectionSetInputs inputs{.region_size = settings.region_size};
  Bytes marked;
  for (const Region* region : marked_regions) {
    const Bytes size = bytes_in(region->end - region->begin);
    const Bytes live = bytes_in(region->live.load(std::memory_order_relaxed));
    marked += live;
    if (live == Bytes{}) {
      inputs.immediate_garbage += size;
    } else if (!region->humongous()) {
      const auto index = static_cast<std::uint32_t>(region - regions.all().data());
      candidates.push_back({.index = index, .live = live, .garbage = size - live});
    }
  }
  inputs.regions = candidates;
  const Bytes worthwhile = worth_copying(candidates, inputs.immediate_garbage, marked);

  const std::scoped_lock guard{lock_};
  inputs.capacity = capacity_;
  inputs.free = regions.free() + inputs.immediate_garbage;
  const Bytes survivors = nursery_.survivors_of(regions.usage().young);
  const Watch& allocation = young_.policy && !allocating_old_ ? young_ : major_;
  const Bytes meanwhile =
      allocation.rate() * time_for(major_.evacuation_work, allocation.rate(), true);
  inputs.max_live = std::min(copy_budget(inputs.free, survivors, meanwhile, settings),
                             std::max(worthwhile, plain_max_live(capacity_, settings.tuning)));
  const CollectionSet set = major_.policy->choose(inputs);
  wanted_live_ = set.abbreviated ? Bytes{} : worthwhile;
  for (const std::uint32_t index : set.indices) chosen_.push_back(&regions.all()[index]);
} catch (...) {
  breakdown.break_down();
}

Regulator::Watch& Regulator::watch_of(CycleKind kind) { return of_young(kind) ? young_ : major_; }

void Regulator::cycle_started(Cycle& cycle) {
  const std::scoped_lock guard{lock_};
  CycleEnded& record = cycle.record;
  Watch& watch = watch_of(record.kind);
  const Observation heap = observe(record.kind);
  const bool judged = watch.policy && record.kind != CycleKind::kPromotion;
  if (judged) record.cause = watch.policy->cycle_started(heap, record.cause);
  if (record.cause.rule == Rule::kProbe) nursery_.probe();
  if (!of_young(record.kind)) requests.drop_unless_explicit(CycleKind::kMajor);
  watch.running = true;
  watch.allocated_at_start = heap.allocated;
  cycle.paced_from = {};
  cycle.expected_work = watch.marking_work;
  const Bytes spare = regions.available() + regions.usage().young;
  cycle.set_aside = std::min(copy_room_, regions.reserve() + spare * 2 / 3);
  cycle.runway = runway(cycle);
  record.nursery = settings.mode == Mode::kGenerational ? nursery_.plan().size : Bytes{};

  statistics.announce(record);
  if (judged && events.wants_trigger_record()) {
    events.post(TriggersEvaluated{
        .cycle = record.cycle, .kind = record.kind, .rows = watch.policy->record()});
  }
}

void Regulator::eden_emptied(Bytes promoted) {
  const std::scoped_lock guard{lock_};
  const Bytes taken = regions.taken_by_mutators();
  promoted_ += allocating_old_ ? taken - eden_start_ : promoted;
  eden_start_ = taken;
  eden_emptied_ = scheduler.now();
  requests.drop_unless_explicit(CycleKind::kYoung);
  next_look_.store(0, std::memory_order_relaxed);
}

// Not wholesale any longer, if this promotion begins a probe.
void Regulator::choose_generation() {
  const std::scoped_lock guard{lock_};
  allocating_old_ = wants_wholesale();
}

void Regulator::flipping(Cycle& cycle, const RegionList& old_regions) {
  eden_emptied({});
  const std::scoped_lock guard{lock_};
  if (of_young(cycle.record.kind)) allocating_old_ = false;
  const Bytes young = regions.usage().young;
  Bytes old_live;
  for (const Region* region : old_regions) {
    old_live += bytes_in(region->live.load(std::memory_order_relaxed));
  }
  cycle.record.collection_set = young + regions.size_of(old_regions.size());
  cycle.record.tenuring_threshold = tenuring_threshold_;
  regions.set_reserve(room_to_copy(nursery_.survivors_of(young), old_live, settings));
  // The pacer starts afresh, with what is left of the work and of the memory.
  if (!of_young(cycle.record.kind)) major_.marking_work = cycle.work();
  cycle.paced_from = cycle.work();
  cycle.expected_work = watch_of(cycle.record.kind).evacuation_work;
  cycle.runway = regions.available();
}

void Regulator::evacuated(const Cycle& cycle, const Survival& survival) {
  const std::scoped_lock guard{lock_};
  promoted_ += survival.promoted;
  ++promotions_;
  if (cycle.record.kind != CycleKind::kYoung) return;
  Census census;
  for (Age age = 0; age < kOldAge; ++age) {
    census.at(age) = {.collected = survival.collected.at(age),
                      .survived = survival.survived.at(age)};
  }
  tenuring_threshold_ = tenuring_threshold(census, tenuring_threshold_, settings.tuning);
  nursery_.learn({.eden = census.front(),
                  .copied = survival.copied,
                  .work = cycle.work(),
                  .now = scheduler.now()});
}

void Regulator::cycle_ended(Cycle& cycle) {
  const std::scoped_lock guard{lock_};
  CycleEnded& record = cycle.record;
  Watch& watch = watch_of(record.kind);
  watch.running = false;
  record.consumed = observe(record.kind).allocated - watch.allocated_at_start;
  if (!of_young(record.kind)) {
    fit_capacity(std::max(record.marked, regions.usage().old - record.consumed), record.consumed);
    reserve_limit_ = regions.size_of(regions.regions_for(words_in(regions.free())) / 2);
    live_ = record.marked;
  }
  replan();
  if (record.kind == CycleKind::kPromotion) return;

  (record.abbreviated ? watch.marking_work : watch.evacuation_work) =
      record.work - cycle.paced_from;
  if (!watch.policy) return;
  watch.policy->cycle_ended(
      {.kind = record.outcome(),
       .abbreviated = record.abbreviated,
       .start = record.start,
       .duration = time_for(record.work, watch.rate(), !of_young(record.kind)),
       .after = observe(record.kind)});
}

// A young cycle plans as if it had no worker: the nursery's size already leaves it room, and an
// early one only copies more.
Seconds Regulator::time_for(Seconds work, BytesPerSecond rate, bool major) const {
  const unsigned threads = major && workers.have_a_processor() ? workers.count() : 0;
  return time_to_allow(work, threads, capacity_, rate);
}

void Regulator::fit_capacity(Bytes retained, Bytes consumed) {
  const Bytes for_young = settings.mode == Mode::kSingle ? Bytes{} : nursery_.least_room();
  capacity_ =
      effective_capacity(settings, retained + least_reserve(settings) + for_young, consumed);
}

void Regulator::replan() {
  const Bytes least = std::min(least_reserve(settings), reserve_limit_);
  copy_room_ = std::max(least, copy_room(wanted_live_, capacity_ - live_, settings));
  nursery_.fit(capacity_ - regions.usage().old - least);
  const Bytes survivors = allocating_old_ ? Bytes{} : nursery_.survivors_of(nursery_.plan().size);
  regions.set_reserve(std::clamp(room_to_copy(survivors, {}, settings), least, reserve_limit_));
  // Not what is available as a cycle starts, which may be nothing at all.
  tlab_capacity_ = allocating_old_ ? regions.available() : nursery_.plan().size;
  next_look_.store(0, std::memory_order_relaxed);
}

// Until a major cycle flips, young cycles can still give the young generation back; but what is set
// aside for its copies must still be there when it does.
Bytes Regulator::runway(const Cycle& cycle) const {
  if (of_young(cycle.record.kind) || cycle.phase == Phase::kEvacuate) {
    return regions.available();
  }
  return regions.free() + regions.usage().young - cycle.set_aside;
}

}  // namespace heapling::core
