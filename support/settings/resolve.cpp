// resolve.cpp: checks settings against each other, and makes the automatic choices.
#include "heapling/support/settings/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "heapling/support/platform/host.h"
#include "heapling/support/settings/setting_table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

constexpr std::uint64_t kFewestRegions = 8;

template <class... Sizes>
void require(bool holds, std::string_view complaint, Sizes... sizes) {
  if (holds) return;
  throw std::invalid_argument{fmt::format(fmt::runtime(complaint), exact_text(sizes)...)};
}

// A value is in range if its own text is accepted.
void check_ranges(const Settings& settings) {
  Settings scratch;
  for (const Setting& setting : setting_table()) setting.set(scratch, setting.print(settings));
}

// About 2048 regions, of a size that suits the caches; but a small heap needs enough of them to
// keep TLABs, survivors and the old generation apart.
Bytes default_region_size(Bytes heap) {
  const Bytes usual = std::clamp(heap / 2048, 256_KiB, 1_MiB);
  return {std::bit_floor(std::clamp(heap / 64, kMinRegionSize, usual).count)};
}

void resolve_sizes(Settings& settings) {
  const Host host = host_for(settings);
  Bytes& heap = settings.max_size;
  Bytes& region = settings.region_size;
  Bytes& soft_max = settings.soft_max_size;
  if (heap == Bytes{}) {
    // Pretouching commits the limit, and a textbook collector fills it before it collects.
    const bool may_grow = settings.is_concurrent() && !settings.pretouch &&
                          settings.heuristics != Heuristics::kPassive;
    if (may_grow) settings.growth_percent = settings.growth_percent.value_or(100);
    heap = may_grow ? growing_heap_limit(host) : default_heap_size(host);
    heap = std::max({heap, settings.initial_size, may_grow ? soft_max : Bytes{}});
  }
  // A heap that sizes itself may well stay small.
  const Bytes expected = settings.growth_percent ? std::min(heap, 256_MiB) : heap;
  if (region == Bytes{}) region = default_region_size(expected);
  if (soft_max == Bytes{}) soft_max = heap;

  require(std::has_single_bit(region.count),
          "region-size cannot be {}: it takes a power of two from {} to {}", region, kMinRegionSize,
          kMaxRegionSize);
  require(heap >= region * kFewestRegions,
          "a heap of {} is too small for region-size {}: it takes at least {}", heap, region,
          region * kFewestRegions);
  require(soft_max <= heap, "soft-max cannot be {}: it takes at most the heap's {}", soft_max,
          heap);
  require(settings.initial_size <= heap,
          "initial-heap cannot be {}: it takes at most the heap's {}", settings.initial_size, heap);
  require(!settings.pretouch || heap <= host.memory,
          "pretouch cannot commit a heap of {}: this process may use {}", heap,
          1_MiB * (host.memory.count >> 20U));

  heap = region * (heap.count / region.count);
  soft_max = std::min(soft_max, heap);
  settings.initial_size = std::min(settings.initial_size, heap);
}

void check_nursery(const Settings& settings) {
  const Bytes nursery = settings.nursery_size;
  if (nursery == Bytes{}) return;
  require(settings.mode == Mode::kGenerational,
          "nursery needs mode generational, and heuristics other than passive");
  require(nursery >= settings.region_size && nursery < settings.max_size,
          "nursery cannot be {}: it takes from one region ({}) to less than the heap ({})", nursery,
          settings.region_size, settings.max_size);
}

void check_tlab(const TlabSettings& tlab, Bytes region) {
  if (!tlab.enabled) return;
  require(std::max(tlab.size, tlab.min_size) <= region,
          "a TLAB of {} does not fit a region of {}: lower it, or raise --region-size",
          std::max(tlab.size, tlab.min_size), region);
  require(tlab.size == Bytes{} || tlab.size >= tlab.min_size,
          "a TLAB of {} is below min-tlab-size {}: raise the one or lower the other", tlab.size,
          tlab.min_size);
}

void check_tuning(const Tuning& tuning) {
  const auto in_order = [](std::string_view name, Seconds least, Seconds most) {
    require(least <= most, fmt::format("{0}-min of {{}} is above {0}-max of {{}}", name), least,
            most);
  };
  in_order("control-interval", tuning.control_interval_min, tuning.control_interval_max);
  in_order("slow-period", tuning.slow_period_min, tuning.slow_period_max);
  in_order("fast-period", tuning.fast_period_min, tuning.fast_period_max);
  require(tuning.min_tenuring_age <= tuning.max_tenuring_age,
          "min-tenuring-age cannot be above max-tenuring-age");
}

void check_broken_barrier(const Settings& settings) {
  require(settings.broken_barrier == Barrier::kNone || settings.is_concurrent(),
          "break needs collector concurrent, whose barriers it removes");
  require(settings.broken_barrier == Barrier::kNone || settings.heuristics != Heuristics::kPassive,
          "break needs heuristics other than passive, which relies on no barrier");
  require(settings.broken_barrier != Barrier::kRemembered || settings.mode == Mode::kGenerational,
          "break remembered needs mode generational: a single generation remembers nothing");
}

Seconds default_guaranteed_interval(const Settings& settings) {
  if (settings.heuristics == Heuristics::kPassive) return {};
  if (settings.heuristics == Heuristics::kCompact) return Seconds{30};
  return Seconds{settings.mode == Mode::kGenerational ? 600 : 300};
}

}  // namespace

Tuning resolved_tuning(const Settings& settings) {
  const bool compact = settings.heuristics == Heuristics::kCompact;
  const bool aggressive = settings.heuristics == Heuristics::kAggressive;
  Tuning tuning = settings.tuning;
  tuning.uncommit_delay = tuning.uncommit_delay.value_or(Seconds{compact ? 1 : 5});
  tuning.guaranteed_interval =
      tuning.guaranteed_interval.value_or(default_guaranteed_interval(settings));
  tuning.learning_steps = tuning.learning_steps.value_or(settings.mode == Mode::kSingle ? 5 : 1);
  tuning.garbage_percent = tuning.garbage_percent.value_or(compact ? 10 : 25);
  tuning.immediate_percent = tuning.immediate_percent.value_or(compact || aggressive ? 100 : 70);
  return tuning;
}

Settings resolve(Settings settings) {
  check_ranges(settings);
  if (settings.heuristics == Heuristics::kPassive) settings.mode = Mode::kSingle;
  if (settings.broken_barrier != Barrier::kNone) settings.verify = true;
  if (settings.records_history()) settings.schedule = settings.schedule.value_or(1);
  settings.tuning = resolved_tuning(settings);
  check_tuning(settings.tuning);
  resolve_sizes(settings);
  check_nursery(settings);
  check_tlab(settings.tlab, settings.region_size);
  check_broken_barrier(settings);
  return settings;
}

}  // namespace heapling
