// settings.h: everything that can be chosen about a heap.
//
// A heap runs only on what resolve() returns, in which every value is in range, the values agree
// with each other, and no automatic choice is left open.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "heapling/support/events/phase.h"
#include "heapling/support/settings/tuning.h"
#include "heapling/support/units.h"

namespace heapling {

constexpr Bytes kMinRegionSize = 32_KiB;
constexpr Bytes kMaxRegionSize = 32_MiB;
constexpr Bytes kMinHeapSize = 512_KiB;
// What 32-bit references reach, less the first and last stretch, which no heap may use.
constexpr Bytes kMaxHeapSize = 32_GiB - kMaxRegionSize * 2;

// Such as "semispace". It holds its letters itself, so that Settings can be a constant.
class CollectorName {
 public:
  static constexpr std::size_t kLongest = 31;

  template <std::convertible_to<std::string_view> Text>
  constexpr CollectorName(const Text& text) {
    const std::string_view name{text};
    if (name.size() > kLongest)
      throw std::invalid_argument{"a collector's name takes up to 31 letters"};
    for (std::size_t i = 0; i < name.size(); ++i) letters_[i] = name[i];
  }
  constexpr std::string_view text() const { return letters_.data(); }
  constexpr bool operator==(const CollectorName&) const = default;

 private:
  std::array<char, kLongest + 1> letters_{};
};

enum class Mode : std::uint8_t { kGenerational, kSingle };
enum class Heuristics : std::uint8_t { kAdaptive, kStatic, kCompact, kAggressive, kPassive };
enum class Barrier : std::uint8_t { kNone, kSatb, kLoad, kRemembered };

struct TlabSettings {
  bool enabled = true;
  bool resize = true;
  Bytes size{};  // the starting size; 0 chooses one
  Bytes min_size = 2_KiB;
  unsigned waste_target_percent = 1;
  unsigned refill_waste_fraction = 64;
  unsigned waste_increment_words = 4;
  unsigned allocation_weight = 90;
};

// Failures made on purpose, to reach the rare ways through a cycle.
struct Faults {
  std::uint64_t fail_copy_at = 0;        // the Nth request for copy space finds none; 0 for never
  std::uint64_t fail_copy_every = 0;     // and so does every Nth
  std::optional<Phase> degenerate_at{};  // a cycle that enters this phase degenerates
  std::optional<Phase> full_at{};        // or gives way to a full collection
  std::uint64_t mapping_limit = 0;       // in place of the kernel's vm.max_map_count
};

struct Settings {
  Bytes max_size{};       // 0: the heap sizes itself, up to some gigabytes
  Bytes soft_max_size{};  // 0: max_size
  Bytes region_size{};    // 0: chosen from max_size
  bool pretouch = false;
  unsigned gc_threads = 0;                 // 0: workers take the cores that mutators leave free
  CollectorName collector = "concurrent";  // or another of built_in_collectors()
  Mode mode = Mode::kGenerational;
  Heuristics heuristics = Heuristics::kAdaptive;
  Bytes nursery_size{};  // 0: adaptive
  bool wholesale_promotion = true;
  bool assists = true;
  Seconds assist_slice{100e-6};
  TlabSettings tlab{};
  std::optional<Bytes> sample_interval{};  // none: off; 0: every allocation
  std::uint64_t sample_seed = 1;
  bool exact = false;  // count every allocation too, which takes each through the slow path
  bool verify = false;
  std::optional<std::uint64_t> schedule{};  // run deterministically, in this interleaving
  Barrier broken_barrier = Barrier::kNone;
  bool history = false;  // record every allocation and access, for a biography; needs a schedule
  Tuning tuning{};
  Faults faults{};
  Bytes initial_size{};     // memory is given back only while more than this is committed
  bool explicit_gc = true;  // false: Mutator::collect() does nothing
  // The heap aims at the live data and this many percent more. None: 100 if max_size is 0.
  std::optional<double> growth_percent{};
  bool holes = true;   // reuse the dead memory between old objects, in generational mode
  bool spines = true;  // keep the nodes of a long-lived linked structure together

  bool reuses_holes() const { return holes && mode == Mode::kGenerational; }
  bool is_concurrent() const { return collector.text() == "concurrent"; }
  // Every read and write is recorded, so that a failure can be told as a story.
  bool records_history() const { return history || broken_barrier != Barrier::kNone; }
};

// How many regions a map of the heap begins with.
constexpr std::size_t first_regions_shown(const Settings& resolved) {
  const std::size_t all = resolved.max_size.count / resolved.region_size.count;
  return resolved.growth_percent && all > 64 ? 64 : all;
}

// Makes the automatic choices. Throws std::invalid_argument, naming the setting and its range.
Settings resolve(Settings settings);

}  // namespace heapling
