#include "heapling/lab/cli/hotspot_flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "heapling/lab/cli/command.h"
#include "heapling/lab/cli/conflicts.h"
#include "heapling/support/platform/host.h"
#include "heapling/support/settings/setting_table.h"
#include "heapling/support/text.h"

namespace heapling {
namespace {

enum class Effect : std::uint8_t {
  kSets,        // `text` has assignments, in which {} is the flag's value
  kDefaults,    // the same, unless the user chooses those settings in another way
  kSetsForOld,  // the same, if there is an old generation
  kIgnored,     // `text` is our nearest option, if there is one
  kRefused,     // `text` is our nearest option
};

struct Row {
  std::string_view flags;  // patterns for NAME or NAME=VALUE, with blanks between them
  Effect effect;
  std::string_view text{};
  std::string (*convert)(const std::string& value) = nullptr;
};

// HotSpot's ages run from 0 to 16.
std::string nearest_age(const std::string& value) {
  const std::uint64_t age = count_within("the age", value, 0, kMaxAge + 1);
  return std::to_string(std::clamp<std::uint64_t>(age, 1, kMaxAge));
}

std::string percent_of_memory(const std::string& value) {
  const std::optional<double> percent = parse_number(value);
  if (!percent || *percent > 100) refuse("the percentage", value, "0 to 100");
  return exact_text(
      std::clamp(percent_of(this_host().memory, *percent), kMinHeapSize, kMaxHeapSize));
}

// The flags that are not simply a setting's other name. The first row that matches counts.
const std::vector<Row>& rows() {
  using enum Effect;
  static const std::vector<Row> kRows{
      {"UseShenandoahGC=true", kDefaults, "mode=single"},
      {"UseSerialGC=true UseEpsilonGC=true", kSets},  // see choose_collector()
      {"UseParallelGC=true UseShenandoahGC=false", kRefused, "--heuristics passive"},
      {"UseG1GC=true UseZGC=true UseConcMarkSweepGC=true", kRefused, "--mode generational"},

      {"ShenandoahGCMode=passive", kSets, "mode=single heuristics=passive"},
      {"ShenandoahGCMode=iu ShenandoahGCMode=traversal", kRefused, "--mode single"},
      {"ShenandoahGCHeuristics", kSets, "heuristics={}"},  // which may be the user's own
      {"ShenandoahRegionSize=0", kSets, "region-size=auto"},
      {"ShenandoahGuaranteedOldGCInterval", kSetsForOld, "guaranteed-interval={}ms"},
      {"ShenandoahUncommit=false", kSets, "uncommit-delay=24h"},
      {"MaxTenuringThreshold", kSets, "max-tenuring-age={}", nearest_age},
      {"MaxNewSize", kSets, "nursery={}"},
      {"MinHeapSize", kSets, "initial-heap={}"},
      {"MaxRAMPercentage", kDefaults, "heap={}", percent_of_memory},
      {"ParallelGCThreads", kDefaults, "gc-threads={}"},
      {"DisableExplicitGC=true", kSets, "explicit-gc=false"},
      {"DisableExplicitGC=false", kSets, "explicit-gc=true"},

      // These ask for what is always so.
      {"UnlockExperimentalVMOptions UnlockDiagnosticVMOptions Use*GC=false ShenandoahUncommit=true "
       "UseCompressedOops=true UseCompactObjectHeaders=true UseTransparentHugePages=true "
       "ExplicitGCInvokesConcurrent=true ExitOnOutOfMemoryError=true ZeroTLAB=false",
       kSets},

      {"-Xlog* -verbose* PrintGC* PrintTenuringDistribution", kIgnored, "run --gc-log"},
      {"StartFlightRecording FlightRecorder*", kIgnored, "run --jfr"},
      {"HeapDump*", kIgnored, "run --heap-snapshot"},
      {"MaxGCPauseMillis GCPauseIntervalMillis GCTimeRatio", kIgnored, "--set assist-slice"},
      {"InitiatingHeapOccupancyPercent", kIgnored, "--set min-free-threshold"},
      {"SurvivorRatio TargetSurvivorRatio", kIgnored, "--set max-tenuring-age"},
      {"InitialRAMPercentage", kIgnored, "--set initial-heap"},
      {"MinRAMPercentage M??HeapFreeRatio", kIgnored, "--soft-max"},
      {"ActiveProcessorCount UseDynamicNumberOfGCThreads", kIgnored, "--gc-threads"},
      {"*LargePage*", kIgnored, "--pretouch"},
      // Other collectors' flags, and then those for parts of a JVM that Heapling does not have.
      {"G1* Z[A-Z]* CMS* *ParallelRefProc* UseAdaptiveSizePolicy UseGCOverheadLimit "
       "-D* -server -client -ea -ea:* -da -da:* -enableassertions* -agent* -javaagent:* "
       "-jar* -cp* -classpath* --class-path* --add-* --enable-* -Xss* -Xshare* -Xint -Xcomp "
       "-Xbatch "
       "-Xverify* -Xnoclassgc -Xrs *Metaspace* *Class* *CodeCache* *CodeHeap* *Compil* Tiered* "
       "*Inlin* *Node* Nmethod* AllocatePrefetch* UseVector* UseFast* *Safepoint* *BiasedLocking* "
       "*NUMA* *String* *SoftRef* *Perf* *Thread[SP]* *StackTrace* *OutOfMemoryError "
       "*ErrorFile* NativeMemoryTracking MaxDirectMemorySize UseContainerSupport "
       "AlwaysActAsServerClassMachine IgnoreUnrecognizedVMOptions Print*",
       kIgnored},

      {"NewRatio ShenandoahM??YoungPercentage", kRefused, "--set nursery"},
      {"AlwaysTenure NeverTenure", kRefused, "--set tenuring-age"},
      {"ShenandoahGenerationalTenuringCohort*", kRefused, "--set tenuring-cohort"},
      {"ShenandoahPacing?*", kRefused, "--set assist-slice"},
      {"ShenandoahM??RegionSize ShenandoahTargetNumRegions ShenandoahHumongous*", kRefused,
       "--region-size"},
      {"ShenandoahAdaptiveSample*", kRefused, "--set slow-period-max, or slow-samples"},
      {"Shenandoah*Barrier", kRefused, "--break"},
      {"Shenandoah*ALot", kRefused, "--set fail-copy-every"},
      {"ShenandoahRegionSampling*", kRefused, "run --watch"},
      {"ExplicitGCInvokesConcurrent", kRefused, "--heuristics passive"},
      {"UseCompressedOops UseCompactObjectHeaders ObjectAlignmentInBytes MaxRAM", kRefused,
       "--heap"},
      {"UseTransparentHugePages ZeroTLAB", kRefused, "--pretouch"},
  };
  return kRows;
}

std::vector<std::string> words_of(std::string_view text) {
  std::istringstream stream{std::string{text}};
  return {std::istream_iterator<std::string>{stream}, {}};
}

const Row* row_for(const HotSpotFlag& flag) {
  const std::string assignment = flag.name + '=' + flag.value;
  for (const Row& row : rows()) {
    for (const std::string& pattern : words_of(row.flags)) {
      const std::string& subject = pattern.find('=') == std::string::npos ? flag.name : assignment;
      if (fnmatch(pattern.c_str(), subject.c_str(), 0) == 0) return &row;
    }
  }
  return nullptr;
}

[[noreturn]] void refuse_flag(const std::string& text, std::string_view option) {
  throw std::invalid_argument{fmt::format(
      "{} cannot be honoured: the nearest here is {}. `heapling list settings` shows the others",
      text, option)};
}

// It is a misspelling, or a flag that no row knows.
[[noreturn]] void refuse_unknown(const std::string& text, const HotSpotFlag& flag) {
  std::vector<std::string_view> names;
  for (const Setting& setting : setting_table()) {
    if (!setting.hotspot.empty()) names.push_back(setting.hotspot);
  }
  const Setting& setting = *setting_for({std::string{nearest(flag.name, names)}});
  refuse_flag(text, fmt::format("-XX:{}, which is --set {}", setting.hotspot, setting.name));
}

void assign(HeapChoice& choice, const std::string& text, const Catalog& catalog) try {
  const HotSpotFlag flag = parse_hotspot_flag(text);
  const Row* row = row_for(flag);
  if (row == nullptr) {
    set_hotspot_flag(choice.settings, text);
    choice.origins[std::string{setting_for(flag)->name}] = Origin::kHotSpotFlag;
    return;
  }
  const std::string value = row->convert != nullptr ? row->convert(flag.value) : flag.value;
  for (const std::string& assignment : words_of(row->text)) {
    const auto [name, form] = split_assignment(text, assignment);
    if (row->effect == Effect::kDefaults && choice.origin_of(name) > Origin::kSpec) continue;
    choice.set(name, fmt::format(fmt::runtime(form), value), catalog, Origin::kHotSpotFlag);
  }
} catch (const std::invalid_argument& error) {
  throw std::invalid_argument{fmt::format("{}: {}", text, error.what())};
}

// Only the name counts: our own --gc-log=Nodes.log must not match a pattern such as *Node*.
bool is_java_option(const std::string& word) {
  return row_for({word.substr(0, word.find('='))}) != nullptr;
}

Effect effect_of(const std::string& text) { return row_for(parse_hotspot_flag(text))->effect; }

// As in HotSpot, a flag's last mention counts, and only one collector's may be on.
void choose_collector(HeapChoice& choice, const Catalog& catalog) {
  std::map<std::string, std::string> values;
  for (const std::string& word : choice.typed) {
    const HotSpotFlag flag = parse_hotspot_flag(word);
    values[flag.name] = flag.value;
  }
  std::string chosen_by;
  if (choice.origin_of("collector") == Origin::kOption) {
    chosen_by = fmt::format("collector={}", choice.settings.collector.text());
  }
  for (const auto& [flag, collector] : {std::pair{"UseShenandoahGC", "concurrent"},
                                        {"UseSerialGC", "serial"},
                                        {"UseEpsilonGC", "none"}}) {
    if (values[flag] != "true") continue;
    if (!chosen_by.empty() && choice.settings.collector.text() != collector) {
      throw std::invalid_argument{fmt::format(
          "-XX:+{} contradicts {}: a heap has one collector, so leave one out", flag, chosen_by)};
    }
    chosen_by = fmt::format("-XX:+{}", flag);
    choice.set("collector", collector, catalog, Origin::kHotSpotFlag);
  }
}

}  // namespace

std::vector<std::string> with_flags_marked(std::span<const char* const> arguments) {
  const std::vector<std::string> with_value =
      words_of("-jar -cp -classpath --class-path --add-opens --add-exports --add-modules");
  std::vector<std::string> marked;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    std::string word = arguments[i];
    if (std::ranges::count(with_value, word) != 0 && i + 1 < arguments.size()) {
      word += fmt::format(" {}", arguments[++i]);
    }
    const bool is_java = word.starts_with('-') && !word.starts_with("-X") && is_java_option(word);
    marked.push_back(is_java ? "-X" + word : word);
  }
  return marked;
}

std::string flag_in(const std::string& value) {
  return value.starts_with('-') ? value : "-X" + value;
}

void take_hotspot_flag(HeapChoice& choice, const std::string& text, const Catalog& catalog) {
  const HotSpotFlag flag = parse_hotspot_flag(text);
  const Row* row = row_for(flag);
  if (row == nullptr && setting_for(flag) == nullptr) refuse_unknown(text, flag);
  switch (row == nullptr ? Effect::kSets : row->effect) {
    case Effect::kSets:
      assign(choice, text, catalog);
      break;
    case Effect::kDefaults:
    case Effect::kSetsForOld:
      choice.deferred_flags.push_back(text);
      break;
    case Effect::kIgnored:
      choice.ignored_flags.push_back(
          row->text.empty() ? text : fmt::format("{} (the nearest here is {})", text, row->text));
      return;
    case Effect::kRefused:
      refuse_flag(text, row->text);
  }
  choice.typed.push_back(text);
}

void apply_deferred_flags(HeapChoice& choice, const Catalog& catalog) {
  choose_collector(choice, catalog);
  const std::vector<std::string> flags = std::exchange(choice.deferred_flags, {});
  // Backwards, because the first default that is set keeps the others out.
  for (auto text = flags.rbegin(); text != flags.rend(); ++text) {
    if (effect_of(*text) != Effect::kDefaults) continue;
    HeapChoice changed = choice;
    assign(changed, *text, catalog);
    if (has_idle_option(changed) == has_idle_option(choice)) choice = std::move(changed);
  }
  for (const std::string& text : flags) {
    if (effect_of(text) != Effect::kSetsForOld) continue;
    if (choice.settings.is_concurrent() && is_idle("nursery", choice)) {
      choice.ignored_flags.push_back(text + " (it needs -XX:ShenandoahGCMode=generational)");
    } else {
      assign(choice, text, catalog);
    }
  }
}

void name_ignored_flags(const HeapChoice& choice) {
  if (choice.ignored_flags.empty()) return;
  complain(fmt::format("no effect here: {}", fmt::join(choice.ignored_flags, ", ")));
}

}  // namespace heapling
