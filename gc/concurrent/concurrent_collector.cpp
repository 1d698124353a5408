#include "heapling/gc/concurrent/concurrent_collector.h"

#include <fmt/format.h>

namespace heapling::core {

ConcurrentCollector::ConcurrentCollector(const Services& services, const PolicyFactory& make_policy)
    : Services(services),
      regulator_({settings, scheduler, events, statistics, requests, safepoint, breakdown, regions,
                  holes, workers_},
                 make_policy) {
  regions.set_guarded(!regulator_.allocating_old());
  remembered.fit(regulator_.capacity());
}

void ConcurrentCollector::start() {
  workers_.start();
  regulator_thread_.emplace(settings, scheduler, events, statistics, regions, committer_, surveyor_,
                            workers_, regulator_, breakdown);
}

// A cycle under way is simply dropped: nobody is left to need its memory.
void ConcurrentCollector::stop() {
  regulator_thread_.reset();
  workers_.stop();
}

Object ConcurrentCollector::before_allocation(MutatorState& thread, Header header) {
  // Not when the sampler or the pacer has lowered `end`: a cycle started then would waste the
  // rest of the TLAB, and merely watching a program would change its figures.
  if (header.words() > thread.tlab.tail().size() || header.type() == thread.type_apart) {
    assists_.commit_ahead(thread, header.words());
    regulator_.check();
  }
  if (thread.attention.load(std::memory_order_relaxed) != 0) mutators.poll(thread);
  assists_.pace(thread, bytes_in(header.words()));
  return mutator_regions_.allocate_apart(thread, header);
}

void ConcurrentCollector::detach(MutatorState& thread, Range unused_tlab) {
  mutator_regions_.detach(thread, unused_tlab);
  cycles_.take_buffers(tracer_of(thread));
}

void ConcurrentCollector::resume(MutatorState& thread, RootStack& stack) {
  root_scanner_.forward(stack, tracer_of(thread));
  root_scanner_.mark(stack, tracer_of(thread));
}

std::optional<CycleKind> ConcurrentCollector::request(CycleKind kind) {
  if (kind == CycleKind::kYoung && settings.mode == Mode::kSingle) kind = CycleKind::kMajor;
  if (settings.heuristics == Heuristics::kPassive) kind = CycleKind::kFull;
  if (kind != CycleKind::kYoung) regulator_.explicit_request();
  requests.request(kind, {.rule = Rule::kExplicit});
  return kind;
}

Phase ConcurrentCollector::run_pause(Seconds requested, const MutatorState* runner) {
  const Regulator::Pause under_way{regulator_};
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
  const bool free = state_at(place) == 0;
  const Region& region = free ? regions.at(place) : regions.of(place);
  const auto number = static_cast<std::size_t>(&region - regions.all().data());
  const Range bounds{region.begin, free ? region.begin + regions.region_words() : region.end};
  std::string name = fmt::format("{} region {}", free ? "free" : "old", number);
  if (!region.old()) name = fmt::format("young region {} of age {}", number, region.age());
  return {name, number, bounds, free, !free && region.old(), !free && region.humongous};
}

Range ConcurrentCollector::objects_at(Offset place) {
  if (state_at(place) == 0) return {};
  return {regions.of(place).begin, regions.of(place).used_end()};
}

std::vector<Range> ConcurrentCollector::unused_buffers() {
  std::vector<Range> buffers;
  cycles_.for_each_tracer([&](const Tracer& tracer) {
    buffers.insert(buffers.end(), tracer.copy_buffers.begin(), tracer.copy_buffers.end());
  });
  return buffers;
}

}  // namespace heapling::core
