#include "heapling/gc/concurrent/concurrent_collector.h"

#include <fmt/format.h>

namespace heapling::core {

ConcurrentCollector::ConcurrentCollector(const Services& services, const PolicyFactory& make_policy)
    : with_(services),
      regulator_({with_.settings, with_.scheduler, with_.events, with_.statistics, with_.requests,
                  with_.safepoint, with_.breakdown, regions, holes, workers_},
                 make_policy) {
  regions.set_guarded(!regulator_.allocating_old());
  remembered.fit(regulator_.capacity());
}

void ConcurrentCollector::start() {
  workers_.start();
  regulator_thread_.emplace(with_.settings, with_.scheduler, with_.events, with_.statistics,
                            regions, surveyor_, workers_, regulator_);
}

// A cycle under way is simply dropped: nobody is left to need its memory.
void ConcurrentCollector::stop() {
  regulator_thread_.reset();
  workers_.stop();
}

Range ConcurrentCollector::allocate_tlab(MutatorState& thread, Words needed,
                                         const TlabRequest& request) {
  return mutator_regions_.allocate_tlab(thread, needed, request);
}

Object ConcurrentCollector::before_allocation(MutatorState& thread, Header header) {
  // Not when the sampler or the pacer has lowered `end`: a cycle started then would waste the
  // rest of the TLAB, and merely watching a program would change its figures.
  if (header.words() > thread.tlab.tail().size() || header.type() == thread.type_apart) {
    regulator_.check();
  }
  if (thread.attention.load(std::memory_order_relaxed) != 0) with_.mutators.poll(thread);
  assists_.pace(thread, bytes_in(header.words()));
  return mutator_regions_.allocate_apart(thread, header);
}

Bytes ConcurrentCollector::next_check(const MutatorState& thread) const {
  return assists_.next_check(thread);
}

std::optional<CycleKind> ConcurrentCollector::escalate(std::optional<CycleKind> tried,
                                                       Words words) const {
  return failures_.escalate(tried, words);
}

// A logged reference that left with its thread would be an object lost.
void ConcurrentCollector::detach(MutatorState& thread, Range unused_tlab) {
  Tracer& tracer = tracer_of(thread);
  mutator_regions_.detach(thread, unused_tlab);
  current_.major.queue.add(tracer.marking);
  current_.evacuating->queue.add(tracer.evacuating);
  remembered.flush(tracer);
  evacuator.retire_buffers(tracer);
  holes.hand_on(tracer.holes);
}

void ConcurrentCollector::resume(MutatorState& thread, RootStack& roots) {
  root_scanner_.forward(roots, tracer_of(thread));
  root_scanner_.mark(roots, tracer_of(thread));
}

bool ConcurrentCollector::assist_while_waiting(MutatorState& thread) {
  return assists_.help_while_waiting(thread);
}

bool ConcurrentCollector::assist_after_pause(MutatorState& thread) {
  return assists_.finish_if_small(thread);
}

Object ConcurrentCollector::load_barrier(MutatorState& thread, Object loaded) {
  return barriers_.on_load(loaded, tracer_of(thread));
}

void ConcurrentCollector::store_barrier(MutatorState& thread, AnySlot slot, Object overwritten,
                                        Object stored) {
  barriers_.on_store(slot, overwritten, stored, tracer_of(thread));
}

void ConcurrentCollector::global_barrier(MutatorState& thread, Object overwritten) {
  barriers_.log_for_marking(overwritten, tracer_of(thread));
}

Object ConcurrentCollector::weak_barrier(MutatorState& thread, ReferenceSlot handle) {
  return barriers_.on_weak_load(handle, tracer_of(thread));
}

std::optional<CycleKind> ConcurrentCollector::request(CycleKind kind) {
  if (kind == CycleKind::kYoung && with_.settings.mode == Mode::kSingle) kind = CycleKind::kMajor;
  if (with_.settings.heuristics == Heuristics::kPassive) kind = CycleKind::kFull;
  if (kind != CycleKind::kYoung) regulator_.explicit_request();
  with_.requests.request(kind, {.rule = Rule::kExplicit});
  return kind;
}

Phase ConcurrentCollector::run_pause(Seconds requested, const MutatorState* runner) {
  return cycles_.run_pause(requested, runner);
}

std::optional<Phase> ConcurrentCollector::step(MutatorState& thread,
                                               const std::function<std::optional<Phase>()>& pause) {
  const auto work_through = [&](Cycle& cycle) {
    return work_.work_on(cycle, tracer_of(thread), {.length = kForever}).entered;
  };
  if (work_through(current_.young)) return current_.young.phase;
  // A young cycle that has been asked for comes before marking.
  if (const std::optional<Phase> name = pause()) return name;
  return work_through(current_.major) ? current_.major.phase : std::nullopt;
}

Extent ConcurrentCollector::extent_at(Offset place) {
  const Region& region = regions.of(place);
  const auto number = static_cast<std::size_t>(&region - regions.all().data());
  const bool free = region.use == Region::Use::kFree;
  std::string name = fmt::format("{} region {}", free ? "free" : "old", number);
  if (!free && !region.old()) name = fmt::format("young region {} of age {}", number, region.age);
  return {name, number, {region.begin, region.end}, free, region.old(), region.humongous()};
}

Range ConcurrentCollector::objects_at(Offset place) {
  const Region& region = regions.of(place);
  return region.use == Region::Use::kFree ? Range{} : Range{region.begin, region.used_end()};
}

std::vector<Range> ConcurrentCollector::unused_buffers() {
  std::vector<Range> buffers;
  cycles_.for_each_tracer([&](const Tracer& tracer) {
    buffers.insert(buffers.end(), tracer.copy_buffers.begin(), tracer.copy_buffers.end());
  });
  return buffers;
}

}  // namespace heapling::core
