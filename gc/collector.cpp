#include "heapling/gc/collector.h"

#include <chrono>
#include <future>

namespace heapling::core {

Collector::Collector(const Settings& wanted, const PolicyFactory& make_policy, Explainer explain)
    : settings(resolve(wanted)),
      host(host_for(settings)),
      owned_scheduler(settings.schedule ? make_deterministic_scheduler(*settings.schedule)
                                        : make_os_scheduler()),
      history(settings.records_history() ? std::make_unique<History>(scheduler) : nullptr),
      verifier(settings.verify ? std::make_unique<Verifier>(*this, regions, explain) : nullptr),
      regulator(*this, settings, make_policy, scheduler) {
  regions.set_guarded(!allocator.allocating_old());
  try {
    workers.start();
    regulator_thread.start();
  } catch (...) {
    workers.stop();
    throw;
  }
}

// A cycle under way is simply dropped: nobody is left to need its memory.
Collector::~Collector() {
  regulator_thread.stop();
  workers.stop();
  events.deliver();
}

CycleKind Collector::request(CycleKind kind) {
  if (kind == CycleKind::kPromotion) kind = CycleKind::kYoung;
  if (kind == CycleKind::kYoung && settings.mode == Mode::kSingle) kind = CycleKind::kMajor;
  if (settings.heuristics == Heuristics::kPassive) kind = CycleKind::kFull;
  if (kind != CycleKind::kYoung) regulator.explicit_request();
  agenda.request(kind, {.rule = Rule::kExplicit});
  return kind;
}

void Collector::collect(MutatorState& thread, CycleKind kind) {
  throw_if_forked();
  const std::uint64_t ticket = cycles.ledger().next_cycle();
  kind = request(kind);
  mutators.await(thread, [&] { return cycles.ledger().has_collected(kind, ticket); });
}

void Collector::inspect(const std::function<void()>& look) {
  throw_if_forked();
  Agenda::Inspection inspection{look};
  std::future<void> result = inspection.get_future();
  agenda.add(std::move(inspection));
  for (;;) {
    const std::uint64_t seen = safepoint.pauses();
    poke();
    if (result.wait_for(std::chrono::seconds{0}) == std::future_status::ready) break;
    safepoint.await_pause(seen);
  }
  result.get();
}

Statistics Collector::statistics() {
  Statistics figures;
  cycles.ledger().add_statistics(figures);
  mutators.add_statistics(figures);
  figures.uptime = scheduler.now();
  figures.usage = regions.usage();
  return figures;
}

bool Collector::inject_faults(Phase reached) {
  const Faults& faults = settings.faults;
  if (faults.degenerate_at != reached && faults.full_at != reached) return false;
  agenda.inject(faults.full_at == reached ? Rung::kFull : Rung::kDegenerated);
  return true;
}

}  // namespace heapling::core
