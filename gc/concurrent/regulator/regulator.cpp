#include "heapling/gc/concurrent/regulator/regulator.h"

#include <algorithm>

#include "heapling/heuristics/capacity.h"
#include "heapling/heuristics/hole_reuse.h"
#include "heapling/heuristics/pacer.h"
#include "heapling/heuristics/reserve.h"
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
      division_(settings, effective_capacity(settings, {})),
      nursery_(settings, capacity()),
      tenuring_threshold_(tenuring_threshold({}, 1, settings.tuning)),
      allocating_old_(settings.mode == Mode::kSingle) {
  if (settings.mode == Mode::kGenerational && settings.heuristics == Heuristics::kAdaptive) {
    young_.policy = make_young_policy(settings);
  }
  replan();
}

void Regulator::check() {
  if (regions.taken_by_mutators().count >= next_look_.load(kRelaxed)) look_in_turn({});
}

void Regulator::look(Seconds next_sleep) {
  look_in_turn(next_sleep);
  // A Stepper holds the workers back, so any thread that waits for a cycle must do its work.
  if (requests.stepping() && workers.has_work()) safepoint.wake_all();
}

void Regulator::look_in_turn(std::optional<Seconds> next_sleep) {
  if (turn_.load(kRelaxed) == Turn::kPause) return;
  {
    std::unique_lock guard{lock_, std::try_to_lock};
    // A mutator waits for another look, which holds up any pause, but not for choose_regions().
    if (!guard && !next_sleep && turn_.load(kRelaxed) != Turn::kLook) return;
    if (!guard) guard.lock();
    // Whoever had the lock before may have published a new level.
    const bool due = next_sleep || regions.taken_by_mutators().count >= next_look_.load(kRelaxed);
    if (due && pass_turn(Turn::kNobody, Turn::kLook)) {
      sleep_ = next_sleep.value_or(sleep_);
      evaluate();
      pass_turn(Turn::kLook, Turn::kNobody);
    }
  }
  safepoint.poke();
  workers.enlist();
}

// Beside a Stepper, a look does nothing.
bool Regulator::allow_pause() {
  if (pass_turn(Turn::kNobody, Turn::kPause) || requests.stepping()) return true;
  next_look_.store(0, kRelaxed);  // so mutators do not allocate far while the pause is put off
  return false;
}

void Regulator::hold_workers() {
  workers.hold();
  const std::scoped_lock wait{lock_};
}

// A user's policy may throw, here or in choose_regions(), on a thread with nobody to catch it.
void Regulator::evaluate() try {
  if (requests.stepping()) return;
  const bool timed = major_.marking_work > Seconds{};
  if (young_.policy && timed && !major_.running && nursery_.wants_major(major_.marking_work)) {
    requests.request(CycleKind::kMajor, {.rule = Rule::kCrampedNursery});
  }
  const Bytes until_major = ask(major_, CycleKind::kMajor);
  const Bytes until_young = settings.mode == Mode::kSingle ? kNoLimit : evaluate_young();
  // Here, to spare the pauses that begin and end a spell of allocating old.
  regions.set_guarded(!allocating_old_ || major_.running || requests.has(CycleKind::kYoung) ||
                      requests.has(CycleKind::kMajor));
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
                  .allocating_old = allocating_old_,
                  .room_to_probe = division_.free_regions(memory()) >= nursery_.least_room() / 2};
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

HeapNow Regulator::memory() const { return {regions.usage(), regions.reserve(), allocating_old_}; }

// With two generations, each policy's capacity is the memory that its cycles can get back.
Observation Regulator::observe(CycleKind kind) const {
  const HeapNow now = memory();
  const Bytes taken = regions.taken_by_mutators();
  Observation heap{.now = scheduler.now(), .sleep = sleep_};
  if (of_young(kind)) {
    heap.capacity = division_.spare_for_young(now);
    heap.available = division_.free_regions(now) - now.reserve;
    heap.allocated = taken;
  } else {
    heap.capacity = settings.mode == Mode::kSingle ? capacity() : division_.spare();
    heap.available = division_.available_to_old(now);
    // Not the region just begun. Each cycle retires that one, so in a nearly full heap a few
    // objects would be reason enough for the next, and the program would hardly move.
    const Bytes filled = taken - eden_start_ - settings.region_size;
    heap.allocated = promoted_ + (allocating_old_ ? filled : Bytes{});
  }
  heap.worth =
      worth_of_an_early_start(heap.capacity, kind, settings.mode, workers.have_a_processor());
  const bool by_region = of_young(kind) || allocating_old_;
  heap.refills = by_region ? taken.count / settings.region_size.count : promotions_;
  return heap;
}

void Regulator::explicit_request() {
  const std::scoped_lock guard{lock_};
  major_.policy->explicit_request();
}

void Regulator::choose_regions(const CycleEnded& cycle) try {
  choice_ = {};
  if (cycle.kind == CycleKind::kFull) return;
  std::vector<Candidate> candidates;
  CollectionSetInputs inputs{.region_size = settings.region_size};
  Bytes marked;
  for (const Region& region : regions.reached()) {
    if (!region.heads(state::kSnapshot)) continue;
    const Bytes size = bytes_in(region.size());
    const Bytes live = bytes_in(region.live.load(kRelaxed));
    marked += live;
    if (live == Bytes{}) {
      inputs.immediate_garbage += size;
    } else if (!region.humongous) {
      const auto index = static_cast<std::uint32_t>(&region - regions.all().data());
      candidates.push_back({.index = index, .live = live, .garbage = size - live});
    }
  }
  inputs.regions = candidates;

  const std::scoped_lock guard{lock_};
  choice_.young_again = allocating_old_ && nursery_.suffers_nepotism(marked);
  if (choice_.young_again) return;
  const HeapNow now = memory();
  inputs.capacity = capacity();
  inputs.free = regions.free() + inputs.immediate_garbage;
  const Watch& allocation = young_.policy && !allocating_old_ ? young_ : major_;
  const Bytes meanwhile = allocation.rate() * time_for(major_.evacuation_work);
  inputs.max_live =
      copy_budget(inputs.free, nursery_.survivors_of(now.usage.young), meanwhile, settings);
  if (settings.reuses_holes()) {
    inputs.max_live = live_that_fits(candidates, inputs.max_live, division_.usable_holes());
  }
  if (settings.reuses_holes() && !evacuates_all_it_can(cycle.cause.rule)) {
    const Bytes for_probe = nursery_.room_for_probe(scheduler.now(), major_.marking_work);
    inputs.wanted = division_.regions_to_free(now, inputs.immediate_garbage, for_probe);
  }

  const CollectionSet set = major_.policy->choose(inputs);
  for (const std::uint32_t index : set.indices) {
    const Region& region = regions.all()[index];
    choice_.to_evacuate.push_back(region.bounds());
    choice_.size += bytes_in(region.size());
    choice_.live += bytes_in(region.live.load(kRelaxed));
  }
  if (!settings.reuses_holes()) return;
  RegionList to_sweep;
  for (const std::uint32_t index : regions_to_sweep(candidates, set)) {
    to_sweep.push_back(&regions.all()[index]);
  }
  holes.choose(to_sweep);
} catch (...) {
  breakdown.break_down();
}

const Regulator::Choice& Regulator::take_choice() {
  const std::scoped_lock guard{lock_};
  if (choice_.young_again) {
    nursery_.probe();
    // Promoted at once, the newest survivor would begin it all again.
    tenuring_threshold_ = std::max(tenuring_threshold_, 2U);
  }
  return choice_;
}

Regulator::Watch& Regulator::watch_of(CycleKind kind) { return of_young(kind) ? young_ : major_; }

void Regulator::cycle_started(Cycle& cycle) {
  const std::scoped_lock guard{lock_};
  CycleEnded& record = cycle.record;
  Watch& watch = watch_of(record.kind);
  const Observation heap = observe(record.kind);
  const bool judged = watch.policy && record.kind != CycleKind::kPromotion;
  if (judged) record.cause = watch.policy->cycle_started(heap, record.cause);
  // Or each young cycle that the program asks for would be followed by a promotion of one region.
  const bool asked = record.kind == CycleKind::kYoung && wants_wholesale();
  if (record.cause.rule == Rule::kProbe || asked) nursery_.probe();
  if (!of_young(record.kind)) requests.drop_unless_explicit(CycleKind::kMajor);
  watch.running = true;
  watch.allocated_at_start = heap.allocated;
  cycle.paced_from = {};
  cycle.expected_work = watch.marking_work;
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

void Regulator::flipping(Cycle& cycle) {
  eden_emptied({});
  const std::scoped_lock guard{lock_};
  const Bytes young = regions.usage().young;
  // A major cycle that has made everything young again ends a spell of allocating old too.
  if (of_young(cycle.record.kind) || young != Bytes{}) allocating_old_ = false;
  const bool major = !of_young(cycle.record.kind);
  const Bytes old_live = major ? choice_.live : Bytes{};
  cycle.record.collection_set = young + (major ? choice_.size : Bytes{});
  cycle.record.tenuring_threshold = tenuring_threshold_;
  regions.set_reserve(division_.room_for(memory(), nursery_.survivors_of(young),
                                         tenuring_threshold_ == 1, old_live));
  // The pacer starts afresh, with what is left of the work and of the memory.
  if (major) major_.marking_work = cycle.work();
  cycle.paced_from = cycle.work();
  cycle.expected_work = watch_of(cycle.record.kind).evacuation_work;
  cycle.runway = division_.available(memory());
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
                  .roots = cycle.record.roots,
                  .work = cycle.work(),
                  .now = scheduler.now()});
}

void Regulator::cycle_ended(Cycle& cycle) {
  const std::scoped_lock guard{lock_};
  CycleEnded& record = cycle.record;
  Watch& watch = watch_of(record.kind);
  watch.running = false;
  record.consumed = observe(record.kind).allocated - watch.allocated_at_start;
  if (!of_young(record.kind)) major_ended(record);
  replan();
  if (record.kind == CycleKind::kPromotion) return;

  (record.abbreviated ? watch.marking_work : watch.evacuation_work) =
      record.work - cycle.paced_from;
  if (!watch.policy) return;
  watch.policy->cycle_ended({.kind = record.outcome(),
                             .abbreviated = record.abbreviated,
                             .start = record.start,
                             .duration = time_for(record.work),
                             .after = observe(record.kind)});
}

// Not the cycle's wall time: assists stretch a cycle over whatever memory it is given, so each
// would start earlier than the last.
Seconds Regulator::time_for(Seconds work) const {
  return work / (workers.have_a_processor() ? workers.count() : 1);
}

void Regulator::major_ended(const CycleEnded& record) {
  const Bytes retained = settings.reuses_holes()
                             ? record.marked + regions.wasted()
                             : std::max(record.marked, regions.usage().old - record.consumed);
  division_.major_ended({.marked = record.marked,
                         .copied = record.copied,
                         .failed = record.failed_regions != 0,
                         .retained = retained,
                         .free = regions.free(),
                         .allocated = regions.taken() - std::exchange(taken_, regions.taken()),
                         .too_large = holes.take_too_large()},
                        nursery_);
  nursery_.major_ended(HeapNow{record.before}.old_regions() - HeapNow{record.after}.old_regions());
}

void Regulator::replan() {
  shown_capacity_.store(capacity(), kRelaxed);
  regions.set_reserve(division_.plan(memory(), nursery_, tenuring_threshold_ == 1));
  // Not what is available as a cycle starts, which may be nothing at all.
  tlab_capacity_ = allocating_old_ ? division_.available(memory()) : nursery_.plan().size;
  next_look_.store(0, std::memory_order_relaxed);
}

// Until a major cycle flips, young cycles can still give the young generation back.
Bytes Regulator::runway(const Cycle& cycle) const {
  const bool evacuating = of_young(cycle.record.kind) || cycle.phase == Phase::kEvacuate;
  return evacuating ? division_.available(memory()) : division_.available_to_old(memory());
}

}  // namespace heapling::core
