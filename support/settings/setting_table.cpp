#include "heapling/support/settings/setting_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <vector>

#include "heapling/support/text.h"

namespace heapling {
namespace {

// The values that a setting of type T may take, and their text.
template <class T>
struct Values {
  std::string range;
  std::function<std::optional<T>(std::string_view)> parse;
  std::function<std::string(T)> print;
};

template <class T, class Parse, class Print>
Values<T> between(T least, T most, Parse parse, Print print) {
  return {print(least) + " to " + print(most),
          [=](std::string_view text) -> std::optional<T> {
            const auto value = parse(text);
            if (!value || *value < least || *value > most) return std::nullopt;
            return static_cast<T>(*value);
          },
          print};
}

Values<Bytes> sizes(Bytes least, Bytes most) {
  return between(least, most, parse_size, [](Bytes size) { return exact_text(size); });
}

Values<Seconds> times(Seconds least, Seconds most) {
  return between(least, most, parse_time, [](Seconds time) { return exact_text(time); });
}

template <class T = unsigned>
Values<T> counts(std::type_identity_t<T> least, std::type_identity_t<T> most) {
  return between(least, most, parse_count, [](T count) { return std::to_string(count); });
}

Values<double> numbers(double least, double most) {
  return between(least, most, parse_number,
                 [](double number) { return fmt::format("{}", number); });
}

Values<std::uint64_t> any_count() {
  auto values = counts<std::uint64_t>(0, std::numeric_limits<std::uint64_t>::max());
  values.range = "0 to 2^64-1";
  return values;
}

// The names of an enumeration's values, in order.
template <class T>
Values<T> one_of(const std::vector<std::string_view>& names) {
  return {fmt::format("{}", fmt::join(names, ", ")),
          [=](std::string_view text) -> std::optional<T> {
            const auto found = std::ranges::find(names, lower_case(trimmed(text)));
            if (found == names.end()) return std::nullopt;
            return static_cast<T>(found - names.begin());
          },
          [=](T value) { return std::string{names.at(static_cast<std::size_t>(value))}; }};
}

Values<bool> yes_or_no() { return one_of<bool>({"false", "true"}); }

// A user's program may add collectors, so only the heap knows which names there are.
Values<CollectorName> collector_names() {
  return {"concurrent, none, semispace, mark-sweep, mark-compact, ref-count, serial",
          [](std::string_view text) -> std::optional<CollectorName> {
            const std::string name = lower_case(trimmed(text));
            const bool is_word = !name.empty() && name.front() >= 'a' && name.front() <= 'z';
            if (!is_word || name.size() > CollectorName::kLongest) return std::nullopt;
            return name;
          },
          [](CollectorName name) { return std::string{name.text()}; }};
}

Values<Phase> phases() {
  std::vector<std::string_view> names;
  for (int phase = 0; phase <= static_cast<int>(Phase::kRelabel); ++phase) {
    names.push_back(name_of(static_cast<Phase>(phase)));
  }
  return one_of<Phase>(names);
}

// Adds a word for T{}, which stands for "automatic" or "absent".
template <class T, class U>
Values<T> or_word(const std::string& word, const Values<U>& values) {
  return {word + ", or " + values.range,
          [=](std::string_view text) -> std::optional<T> {
            if (lower_case(trimmed(text)) == word) return std::optional<T>{std::in_place};
            const std::optional<U> value = values.parse(text);
            return value ? std::optional<T>{T{*value}} : std::nullopt;
          },
          [=](T value) {
            const std::optional<U> given{value};
            return given && value != T{} ? values.print(*given) : word;
          }};
}

template <class T>
Values<T> or_auto(const Values<T>& values) {
  return or_word<T>("auto", values);
}

template <class T>
Values<std::optional<T>> or_off(const Values<T>& values) {
  return or_word<std::optional<T>>("off", values);
}

// For a default that depends on the heuristic.
template <class T>
Values<std::optional<T>> or_preset(const Values<T>& values) {
  return or_word<std::optional<T>>("auto", values);
}

// `path` leads from Settings to the member, through a nested struct if need be.
template <class T, class... Members>
Setting row(std::string_view name, std::string_view hotspot, const Values<T>& values,
            std::string_view meaning, Members... path) {
  return {name,
          hotspot,
          meaning,
          values.range,
          [path..., parse = values.parse](Settings& settings, std::string_view text) {
            const std::optional<T> value = parse(text);
            if (value) (settings.*....*path) = *value;
            return value.has_value();
          },
          [path..., print = values.print](const Settings& settings) {
            return print((settings.*....*path));
          }};
}

template <class T>
Setting tuning_row(std::string_view name, std::string_view hotspot, const Values<T>& values,
                   std::string_view meaning, T Tuning::* member) {
  Setting setting = row(name, hotspot, values, meaning, &Settings::tuning, member);
  if (std::is_convertible_v<T, std::optional<Seconds>>) setting.hotspot_unit = "ms";
  setting.is_tuning = true;
  return setting;
}

// The usual choices of use-tlab, resize-tlab and tlab-start-size, in one word.
Setting tlab_size_row() {
  const Values<Bytes> fixed = or_word<Bytes>("fixed", sizes(64_B, kMaxRegionSize));
  return {"tlab-size",
          "",
          "a fixed size for every TLAB, or how to choose one",
          "adaptive, none, " + fixed.range,
          [=](Settings& settings, std::string_view text) {
            const std::string word = lower_case(trimmed(text));
            const std::optional<Bytes> size = fixed.parse(text);
            if (!size && word != "adaptive" && word != "none") return false;
            settings.tlab.enabled = word != "none";
            settings.tlab.resize = !size;
            settings.tlab.size = size.value_or(Bytes{});
            return true;
          },
          [=](const Settings& settings) -> std::string {
            if (!settings.tlab.enabled) return "none";
            return settings.tlab.resize ? "adaptive" : fixed.print(settings.tlab.size);
          }};
}

std::vector<Setting> make_table() {
  using S = Settings;
  using Tlab = TlabSettings;
  const Values<Bytes> heap_sizes = or_auto(sizes(kMinHeapSize, kMaxHeapSize));
  const Values<Seconds> periods = times(Seconds{1e-5}, Seconds{10});
  const Values<Seconds> delays = times(Seconds{0}, Seconds{86400});
  const Values<double> percent = numbers(0, 100);
  const Values<double> deviations = numbers(kMinDeviations, kMaxDeviations);
  const Values<unsigned> ages = counts(1, kMaxAge);
  return {
      row("heap", "MaxHeapSize", heap_sizes,
          "the most that objects may take; auto is 256M a thread, or 4G with heap-growth",
          &S::max_size),
      row("soft-max", "SoftMaxHeapSize", heap_sizes, "the size that the regulator aims to stay in",
          &S::soft_max_size),
      row("heap-growth", "", or_preset(numbers(10, 10000)),
          "size the heap to the live data and this many percent more; auto only if it has no limit",
          &S::growth_percent),
      row("initial-heap", "InitialHeapSize", sizes(0_B, kMaxHeapSize),
          "memory is given back only while more than this is in use or kept", &S::initial_size),
      row("region-size", "ShenandoahRegionSize", or_auto(sizes(kMinRegionSize, kMaxRegionSize)),
          "the unit of collection, a power of two", &S::region_size),
      row("pretouch", "AlwaysPreTouch", yes_or_no(), "commit the whole heap at the start",
          &S::pretouch),
      row("gc-threads", "ConcGCThreads", or_auto(counts(1, 256)),
          "collector workers; auto takes the cores that mutators leave free", &S::gc_threads),
      row("collector", "", collector_names(), "the collection algorithm", &Settings::collector),
      row("mode", "ShenandoahGCMode", one_of<Mode>({"generational", "single"}),
          "whether there is a young generation", &S::mode),
      row("heuristics", "ShenandoahGCHeuristics",
          one_of<Heuristics>({"adaptive", "static", "compact", "aggressive", "passive"}),
          "the policy that starts cycles and chooses regions", &S::heuristics),
      row("nursery", "NewSize", or_auto(sizes(kMinRegionSize, kMaxHeapSize)),
          "bytes allocated between young cycles", &S::nursery_size),
      row("wholesale-promotion", "", yes_or_no(),
          "relabel the young generation old when most of it survives", &S::wholesale_promotion),
      row("holes", "", yes_or_no(), "reuse the dead memory between old objects", &S::holes),
      row("spines", "", yes_or_no(), "keep the nodes of a long-lived linked structure together",
          &S::spines),
      row("assists", "ShenandoahPacing", yes_or_no(),
          "a mutator that outruns the collector helps it before waiting", &S::assists),
      row("assist-slice", "", times(Seconds{1e-6}, Seconds{1}), "the length of one assist",
          &S::assist_slice),
      row("explicit-gc", "", yes_or_no(), "collect when the program asks for it", &S::explicit_gc),

      tlab_size_row(),
      row("use-tlab", "UseTLAB", yes_or_no(), "give each thread an allocation buffer", &S::tlab,
          &Tlab::enabled),
      row("resize-tlab", "ResizeTLAB", yes_or_no(), "adapt each thread's TLAB size once a cycle",
          &S::tlab, &Tlab::resize),
      row("tlab-start-size", "TLABSize", or_auto(sizes(0_B, kMaxRegionSize)),
          "the size of a thread's first TLABs", &S::tlab, &Tlab::size),
      row("min-tlab-size", "MinTLABSize", sizes(64_B, kMaxRegionSize), "the smallest TLAB",
          &S::tlab, &Tlab::min_size),
      row("tlab-waste-target", "TLABWasteTargetPercent", counts(1, 100),
          "percent of the space that may lie unused in TLABs when a cycle comes", &S::tlab,
          &Tlab::waste_target_percent),
      row("tlab-refill-waste-fraction", "TLABRefillWasteFraction", counts(1, 1U << 20U),
          "a tail of up to the TLAB's size over this may be thrown away", &S::tlab,
          &Tlab::refill_waste_fraction),
      row("tlab-waste-increment", "TLABWasteIncrement", counts(0, 1U << 20U),
          "words added to that limit by each allocation outside the TLAB", &S::tlab,
          &Tlab::waste_increment_words),
      row("tlab-allocation-weight", "TLABAllocationWeight", counts(0, 100),
          "percent weight of the last cycle in a thread's share of allocation", &S::tlab,
          &Tlab::allocation_weight),

      row("sample-interval", "", or_off(sizes(0_B, 1024_GiB)),
          "mean bytes between samples; 0 samples every allocation", &S::sample_interval),
      row("sample-seed", "", any_count(), "the seed of the sampler's gaps", &S::sample_seed),
      row("exact", "", yes_or_no(), "count every allocation too, to set beside the estimates; slow",
          &S::exact),

      tuning_row("control-interval-min", "ShenandoahControlIntervalMin", periods,
                 "the regulator's sleep while the heap is changing", &Tuning::control_interval_min),
      tuning_row("control-interval-max", "ShenandoahControlIntervalMax", periods,
                 "its longest sleep", &Tuning::control_interval_max),
      tuning_row("control-interval-adjust-period", "ShenandoahControlIntervalAdjustPeriod", delays,
                 "how often the sleep doubles while nothing is allocated",
                 &Tuning::control_interval_adjust_period),
      tuning_row("uncommit-delay", "ShenandoahUncommitDelay", or_preset(delays),
                 "how long a region stays free before its memory is given back: 5s; compact 1s",
                 &Tuning::uncommit_delay),
      tuning_row("min-free-threshold", "ShenandoahMinFreeThreshold", percent,
                 "start a cycle when less than this percent is available",
                 &Tuning::min_free_percent),
      tuning_row("init-free-threshold", "ShenandoahInitFreeThreshold", percent,
                 "the same, while learning", &Tuning::init_free_percent),
      tuning_row("learning-steps", "ShenandoahLearningSteps", or_preset(counts(0, 100)),
                 "cycles to time before learning ends: 1; single mode 5", &Tuning::learning_steps),
      tuning_row("alloc-spike-factor", "ShenandoahAllocSpikeFactor", percent,
                 "percent of the heap held back for spikes", &Tuning::alloc_spike_percent),
      tuning_row("allocation-threshold", "ShenandoahAllocationThreshold", percent,
                 "compact starts a cycle each time this percent is allocated",
                 &Tuning::allocation_percent),
      tuning_row("spike-rules", "", yes_or_no(),
                 "use the acceleration, momentary-spike and slow-spike triggers",
                 &Tuning::spike_rules),
      tuning_row(
          "guaranteed-interval", "ShenandoahGuaranteedGCInterval", or_preset(delays),
          "the longest time without a major cycle, or 0: 600s; single mode 300s; compact 30s",
          &Tuning::guaranteed_interval),
      tuning_row("guaranteed-young-interval", "ShenandoahGuaranteedYoungGCInterval", delays,
                 "the longest time without a young cycle, or 0",
                 &Tuning::guaranteed_young_interval),
      tuning_row("soft-max-slack", "", numbers(0, 1000),
                 "room above live data that crowds soft-max, as a percent of that data",
                 &Tuning::soft_max_slack_percent),
      tuning_row("initial-margin", "ShenandoahAdaptiveInitialConfidence", deviations,
                 "standard deviations added to the rate and the cycle time",
                 &Tuning::initial_margin),
      tuning_row("initial-spike-threshold", "ShenandoahAdaptiveInitialSpikeThreshold", deviations,
                 "standard deviations above the mean that make a rate a spike",
                 &Tuning::initial_spike_threshold),
      tuning_row("decay-factor", "ShenandoahAdaptiveDecayFactor", numbers(0.01, 1),
                 "the weight of the newest value in an average", &Tuning::decay_factor),
      tuning_row("slow-samples", "", counts(2, 1000),
                 "slow samples of the rate that a spike is judged against", &Tuning::slow_samples),
      tuning_row("slow-period-min", "", periods, "the shortest slow sample",
                 &Tuning::slow_period_min),
      tuning_row("slow-period-max", "", periods, "the longest slow sample",
                 &Tuning::slow_period_max),
      tuning_row("fast-period-min", "", periods, "the shortest fast sample",
                 &Tuning::fast_period_min),
      tuning_row("fast-period-max", "ShenandoahAccelerationSamplePeriod", periods,
                 "the longest fast sample", &Tuning::fast_period_max),
      tuning_row("acceleration-samples", "ShenandoahRateAccelerationSampleSize", counts(3, 64),
                 "fast samples that a line is fitted to", &Tuning::acceleration_samples),
      tuning_row("momentary-samples", "ShenandoahMomentaryAllocationRateSpikeSampleSize",
                 counts(1, 64), "fast samples in the momentary rate", &Tuning::momentary_samples),
      tuning_row("refills-per-sample", "", counts(0, 1000),
                 "refills that a sample of the rate waits for", &Tuning::refills_per_sample),
      tuning_row("garbage-threshold", "ShenandoahGarbageThreshold", or_preset(percent),
                 "evacuate regions with more than this percent of garbage: 25; compact 10",
                 &Tuning::garbage_percent),
      tuning_row("immediate-threshold", "ShenandoahImmediateThreshold", or_preset(percent),
                 "skip evacuation if more than this percent of garbage is in empty regions: 70; "
                 "compact and aggressive 100",
                 &Tuning::immediate_percent),
      tuning_row("ignore-garbage-threshold", "ShenandoahIgnoreGarbageThreshold", percent,
                 "regions with this percent of garbage or less are not taken to meet the goal",
                 &Tuning::ignore_garbage_percent),
      tuning_row("evac-reserve", "ShenandoahEvacReserve", numbers(0, 50),
                 "percent of the heap kept for copies", &Tuning::evac_reserve_percent),
      tuning_row("evac-waste", "ShenandoahEvacWaste", numbers(1, 100),
                 "bytes reserved for each live byte to copy", &Tuning::evac_waste),
      tuning_row("degenerated-cycles", "ShenandoahDegeneratedGC", yes_or_no(),
                 "try a degenerated cycle before a full collection", &Tuning::degenerated_cycles),
      tuning_row(
          "full-gc-threshold", "ShenandoahFullGCThreshold", counts(0, 1000),
          "go straight to a full collection after more degenerated cycles in a row than this",
          &Tuning::full_gc_threshold),
      tuning_row("no-progress-threshold", "ShenandoahNoProgressThreshold", counts(0, 1000),
                 "and after more collections in a row than this without progress",
                 &Tuning::no_progress_threshold),
      tuning_row("critical-free-threshold", "ShenandoahCriticalFreeThreshold", percent,
                 "percent that must be available after a collection for it to count as progress",
                 &Tuning::critical_free_percent),
      tuning_row("adaptive-tenuring", "ShenandoahGenerationalAdaptiveTenuring", yes_or_no(),
                 "choose the tenuring threshold by mortality", &Tuning::adaptive_tenuring),
      tuning_row("tenuring-age", "InitialTenuringThreshold", ages,
                 "the tenuring threshold, when it is not adaptive", &Tuning::fixed_tenuring_age),
      tuning_row("min-tenuring-age", "ShenandoahGenerationalMinTenuringAge", ages,
                 "the lowest adaptive threshold", &Tuning::min_tenuring_age),
      tuning_row("max-tenuring-age", "ShenandoahGenerationalMaxTenuringAge", ages, "the highest",
                 &Tuning::max_tenuring_age),
      tuning_row("tenuring-mortality", "ShenandoahGenerationalTenuringMortalityRateThreshold",
                 numbers(0, 1), "an age is worth keeping young if more than this share of it dies",
                 &Tuning::tenuring_mortality),
      tuning_row("tenuring-cohort", "", sizes(0_B, kMaxHeapSize), "and it holds more than this",
                 &Tuning::tenuring_cohort),

      row("verify", "ShenandoahVerify", yes_or_no(), "check every invariant between phases",
          &S::verify),
      row("schedule", "", or_off(any_count()),
          "run deterministically, in this interleaving and in virtual time", &S::schedule),
      row("break", "", one_of<Barrier>({"none", "satb", "load", "remembered"}),
          "remove a barrier, to see what it prevents", &S::broken_barrier),
      row("history", "", yes_or_no(),
          "record every allocation and access, under a schedule, as --follow does", &S::history),
      row("fail-copy-at", "", any_count(), "the Nth request for copy space fails; 0 for never",
          &S::faults, &Faults::fail_copy_at),
      row("fail-copy-every", "", any_count(), "every Nth request for copy space fails; 0 for never",
          &S::faults, &Faults::fail_copy_every),
      row("degenerate-at", "", or_off(phases()), "a cycle that enters this phase degenerates",
          &S::faults, &Faults::degenerate_at),
      row("full-at", "", or_off(phases()),
          "a cycle that enters this phase gives way to a full collection", &S::faults,
          &Faults::full_at),
  };
}

}  // namespace

void Setting::set(Settings& settings, std::string_view text) const {
  if (parse(settings, text)) return;
  throw std::invalid_argument{fmt::format("{} cannot be '{}': it takes {}", name, text, range)};
}

std::span<const Setting> setting_table() {
  static const std::vector<Setting> table = make_table();
  return table;
}

const Setting& find_setting(std::string_view name) {
  std::string spelling = lower_case(trimmed(name));
  std::ranges::replace(spelling, '_', '-');
  for (const Setting& setting : setting_table()) {
    if (setting.name == spelling) return setting;
  }
  throw std::invalid_argument{
      fmt::format("there is no setting '{}': `heapling list settings` shows them all", name)};
}

HotSpotFlag parse_hotspot_flag(std::string_view text) {
  for (const auto& [prefix, name] :
       {std::pair{"-Xmx", "MaxHeapSize"}, {"-Xms", "InitialHeapSize"}, {"-Xmn", "NewSize"}}) {
    if (text.starts_with(prefix)) return {name, std::string{text.substr(4)}};
  }
  if (!text.starts_with("-XX:")) return {std::string{text}};
  text.remove_prefix(4);
  if (text.starts_with('+') || text.starts_with('-')) {
    return {std::string{text.substr(1)}, text.starts_with('+') ? "true" : "false"};
  }
  const std::size_t end = text.find_first_of("=:");
  if (end == std::string_view::npos) return {std::string{text}};
  return {std::string{text.substr(0, end)}, std::string{text.substr(end + 1)}};
}

const Setting* setting_for(const HotSpotFlag& flag) {
  const auto table = setting_table();
  const auto setting = std::ranges::find(table, flag.name, &Setting::hotspot);
  return flag.name.empty() || setting == table.end() ? nullptr : &*setting;
}

void set_hotspot_flag(Settings& settings, std::string_view text) {
  HotSpotFlag flag = parse_hotspot_flag(text);
  const Setting* setting = setting_for(flag);
  if (setting == nullptr) {
    throw std::invalid_argument{fmt::format(
        "{} has no counterpart here: `heapling list settings` shows the flags that have", text)};
  }
  if (setting->name == "mode" && flag.value == "satb") flag.value = "single";
  if (setting->name == "mode" && flag.value == "passive") setting = &find_setting("heuristics");
  if (parse_number(flag.value)) flag.value += setting->hotspot_unit;
  setting->set(settings, flag.value);
}

}  // namespace heapling
