#include "heapling/support/setting_table.h"

#include <fmt/format.h>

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

Values<Phase> phases() {
  std::vector<std::string_view> names;
  for (int phase = 0; phase < static_cast<int>(Phase::kRelabel); ++phase) {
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
  return {
      row("heap", "MaxHeapSize", heap_sizes, "the most memory that objects may take", &S::max_size),
      row("soft-max", "SoftMaxHeapSize", heap_sizes, "the size that the regulator aims to stay in",
          &S::soft_max_size),
      row("region-size", "ShenandoahRegionSize", or_auto(sizes(kMinRegionSize, kMaxRegionSize)),
          "the unit of collection, a power of two", &S::region_size),
      row("pretouch", "AlwaysPreTouch", yes_or_no(), "commit the whole heap at the start",
          &S::pretouch),
      row("gc-threads", "ConcGCThreads", or_auto(counts(1, 256)),
          "collector workers; auto takes the cores that mutators leave free", &S::gc_threads),
      row("mode", "ShenandoahGCMode", one_of<Mode>({"generational", "single"}),
          "whether there is a young generation", &S::mode),
      row("heuristics", "ShenandoahGCHeuristics",
          one_of<Heuristics>({"adaptive", "static", "compact", "aggressive", "passive"}),
          "the policy that starts cycles and chooses regions", &S::heuristics),
      row("nursery", "NewSize", or_auto(sizes(kMinRegionSize, kMaxHeapSize)),
          "bytes allocated between young cycles", &S::nursery_size),
      row("wholesale-promotion", "", yes_or_no(),
          "relabel the young generation old when most of it survives", &S::wholesale_promotion),
      row("assists", "ShenandoahPacing", yes_or_no(),
          "a mutator that outruns the collector helps it before waiting", &S::assists),
      row("assist-slice", "", times(Seconds{1e-6}, Seconds{1}), "the length of one assist",
          &S::assist_slice),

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

      row("uncommit-delay", "", times(Seconds{0}, Seconds{86400}),
          "how long a region stays free before its memory is given back", &S::tuning,
          &Tuning::uncommit_delay),

      row("verify", "ShenandoahVerify", yes_or_no(), "check every invariant at every phase edge",
          &S::verify),
      row("schedule", "", or_off(any_count()),
          "run deterministically, in this interleaving and in virtual time", &S::schedule),
      row("break", "", one_of<Barrier>({"none", "satb", "load", "remembered"}),
          "remove a barrier, to see what it prevents", &S::broken_barrier),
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

void set_hotspot_flag(Settings& settings, std::string_view flag) {
  if (flag.starts_with("-Xmx")) return find_setting("heap").set(settings, flag.substr(4));
  if (flag.starts_with("-Xmn")) return find_setting("nursery").set(settings, flag.substr(4));
  std::string_view name = flag.starts_with("-XX:") ? flag.substr(4) : "";
  std::string value;
  if (name.starts_with('+') || name.starts_with('-')) {
    value = name.starts_with('+') ? "true" : "false";
    name.remove_prefix(1);
  } else if (const std::size_t equals = name.find('='); equals != std::string_view::npos) {
    value = name.substr(equals + 1);
    name = name.substr(0, equals);
  }
  const auto table = setting_table();
  const auto setting = std::ranges::find(table, name, &Setting::hotspot);
  if (name.empty() || setting == table.end()) {
    throw std::invalid_argument{fmt::format(
        "{} has no counterpart here: `heapling list settings` shows the flags that have", flag)};
  }
  if (setting->name == "mode" && value == "satb") value = "single";
  if (setting->name == "mode" && value == "passive") {
    return find_setting("heuristics").set(settings, value);
  }
  setting->set(settings, value);
}

}  // namespace heapling
