#include "heapling/runtime/heap_parts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>

#include "heapling/gc/concurrent/concurrent_collector.h"
#include "heapling/gc/stop_the_world/stop_the_world_collector.h"

namespace heapling::core {
namespace {

CollectorFactory built_in(std::string_view name) {
  std::vector<std::string> names;
  for (const NamedCollector& each : built_in_collectors()) {
    if (each.name == name) return each.make;
    names.push_back(each.name);
  }
  throw std::invalid_argument{
      fmt::format("collector cannot be '{}': it takes {}", name, fmt::join(names, ", "))};
}

Settings named(Settings settings, const CollectorFactory& own) {
  if (own && settings.is_concurrent()) settings.collector = "custom";
  return settings;
}

}  // namespace

HeapParts::HeapParts(const Settings& wanted, const PolicyFactory& policy,
                     const CollectorFactory& own)
    : settings(resolve(named(wanted, own))),
      owned_scheduler(settings.schedule ? make_deterministic_scheduler(*settings.schedule)
                                        : make_os_scheduler()),
      inspector(Inspector::is_needed(settings)
                    ? std::make_unique<Inspector>(settings, scheduler, roots, safepoint, requests,
                                                  breakdown)
                    : nullptr),
      collector(make_collector(policy, own ? own : built_in(settings.collector.text()))) {
  try {
    collector->start();
  } catch (...) {
    collector->stop();
    throw;
  }
}

HeapParts::~HeapParts() {
  collector->stop();
  events.deliver();
}

std::unique_ptr<Collector> HeapParts::make_collector(const PolicyFactory& policy,
                                                     const CollectorFactory& make) {
  const Services services{settings, scheduler,  events,   roots,   safepoint, breakdown,
                          requests, statistics, mutators, waiters, allocator, inspector.get()};
  const auto watched = [&](auto made) -> std::unique_ptr<Collector> {
    if (inspector) inspector->watch(*made);
    return made;
  };
  return make ? watched(std::make_unique<StopTheWorldCollector>(services, make))
              : watched(std::make_unique<ConcurrentCollector>(services, policy));
}

std::optional<CycleKind> HeapParts::request(CycleKind kind) {
  scheduler.throw_if_forked();
  if (kind == CycleKind::kPromotion) kind = CycleKind::kYoung;
  return collector->request(kind == CycleKind::kDegenerated ? CycleKind::kMajor : kind);
}

}  // namespace heapling::core
