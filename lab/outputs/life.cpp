#include "heapling/lab/outputs/life.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "heapling/inspect/heap_walk.h"
#include "heapling/inspect/locator.h"
#include "heapling/inspect/story.h"
#include "heapling/report/terminal/summary.h"
#include "heapling/report/terminal/table.h"
#include "heapling/support/text.h"

namespace heapling::core {
namespace {

using Entry = History::Entry;

constexpr std::size_t kToldAtEachEnd = 30;
constexpr std::uint64_t kStoresToldInARow = 2;  // naming a slot takes a walk through the heap

std::string cycle_text(const Entry& entry) {
  return fmt::format("{} {} {}", name_of(entry.cycle_kind),
                     entry.cycle_kind == CycleKind::kFull ? "collection" : "cycle", entry.cycle);
}

std::string how_allocated(Allocation::Path path, const Extent& region) {
  if (region.humongous) return "as a humongous object, in regions of its own";
  if (path == Allocation::Path::kOutside) return "outside any TLAB";
  return path == Allocation::Path::kNewTlab ? "at the start of a new TLAB" : "from its TLAB";
}

}  // namespace

Life::Life(const HeapView& heap, const History& history, const Settings& settings,
           const Landmarks& landmarks, const SlowAllocation& allocation, AllocationRecord origin)
    : heap_(heap),
      history_(history),
      settings_(settings),
      landmarks_(landmarks),
      origin_(std::move(origin)),
      object_(allocation.object),
      old_(region().old) {
  tell(Event::kBorn, fmt::format("{} allocates it {}: {}", MutatorState::current()->totals.name,
                                 how_allocated(allocation.path, region()), place()));
  if (!allocation.sample) return;
  tell(Event::kBorn, fmt::format("the sampler picks it, to stand for {}",
                                 figure_text(allocation.sample->bytes, "B")));
}

void Life::hear(const Entry& entry) {
  if (stage_ == Stage::kFoundDead && entry.kind == History::Kind::kPhase)
    return await_burial(entry);
  if (stage_ != Stage::kAlive) return;
  if (entry.kind == History::Kind::kPhase) return phase_began(entry);
  if (entry.kind == History::Kind::kRead) return read(entry);
  if (entry.kind == History::Kind::kWrite) return written(entry);
  if (entry.object != object_) return;
  if (entry.moved()) return moved(entry);
  if (entry.kind == History::Kind::kMarked) {
    if (std::exchange(marked_, true)) return;
    return tell(Event::kMarked, stopped_ ? cycle_ + " marks it"
                                         : fmt::format("{} marks it in {}", who(entry), cycle_));
  }
  condemned_ = false;
  tell(Event::kSelfForwarded,
       fmt::format("{} {}, and forwards it to itself", who(entry),
                   region().humongous ? "finds it too big to copy" : "finds no room to copy it"));
}

void Life::read(const Entry& entry) {
  if (settings_.broken_barrier == Barrier::kLoad) return;
  if (condemned_ && entry.object == object_) reader_ = entry.thread;
  if (entry.object != from_space_copy_ || !from_space_copy_) return;
  from_space_copy_ = {};  // once a cycle is enough
  tell(Event::kHealed,
       fmt::format("{} reads {}, finds the from-space copy, and the load barrier heals the slot",
                   who(entry), slot_text(entry.slot)));
}

// Says what the store barrier is about to do, by the same tests.
void Life::written(const Entry& entry) {
  const bool stored = entry.object == object_;
  if (!stored && entry.other != object_ && !(from_space_copy_ && entry.other == from_space_copy_))
    return;
  const bool remembered = stored && !region().old &&
                          heap_.collector.memory().contains(entry.slot) &&
                          (state_at(offset_of(entry.slot)) & state::kOld) != 0;
  const bool logged = !stored && heap_.collector.is_unmarked(object_);
  const Barrier broken = settings_.broken_barrier;
  Event event = stored ? Event::kStored : Event::kOverwritten;
  const char* remark = "";
  if (remembered) {
    event = Event::kRemembered;
    remark = broken == Barrier::kRemembered ? ", an old slot that no barrier remembers"
                                            : ", an old slot, which is remembered";
  } else if (logged) {
    event = Event::kLogged;
    remark = broken == Barrier::kSatb ? "; no barrier logs it" : "; the store barrier logs it";
  }
  if (stores_ >= kStoresToldInARow && happened_.test(static_cast<std::size_t>(event))) {
    ++stores_;
    last_store_ = entry.time;
    return;
  }
  const std::uint64_t told = std::min(stores_ + 1, kStoresToldInARow);
  const std::string slot = slot_text(entry.slot);
  tell(event, stored ? fmt::format("{} stores it in {}{}", who(entry), slot, remark)
                     : fmt::format("{} overwrites {}, which held it{}", who(entry), slot, remark));
  stores_ = told;
}

void Life::moved(const Entry& entry) {
  const Object from = std::exchange(object_, entry.other);
  if (entry.kind == History::Kind::kSlid && settings_.is_concurrent()) {
    // The regions get their labels back only after the last move.
    return tell(Event::kSlid, fmt::format("{} slides it to {}, in region {}", cycle_,
                                          address_text(heap_, object_.address()), region_number()));
  }
  if (std::exchange(condemned_, false)) from_space_copy_ = from;
  const bool promoted = !std::exchange(old_, region().old) && region().old;
  const bool by_barrier = entry.thread != 0 && entry.thread == reader_;
  if (promoted) happened_.set(static_cast<std::size_t>(Event::kPromoted));
  if (entry.kind == History::Kind::kSlid) {
    return tell(Event::kSlid, fmt::format("{} slides it to {}{}", cycle_, place(),
                                          promoted ? ": it is promoted" : ""));
  }
  tell(by_barrier ? Event::kCopiedByBarrier : Event::kCopied,
       fmt::format("{}{} copies it to {}{}", stopped_ ? cycle_ : who(entry),
                   by_barrier ? " reads it first, so the load barrier" : "", place(),
                   promoted ? ": it is promoted" : ""));
}

// A collector that stops the world has two phases: the collection, and its end.
void Life::stopped_phase_began(const Entry& entry) {
  stopped_ = entry.phase != Phase::kReset;
  if (stopped_) {
    marked_ = false;
    counting_ = entry.phase == Phase::kPartial && settings_.collector == "ref-count";
    const bool is_major = entry.cycle_kind == CycleKind::kMajor;
    cycle_ = counting_ ? fmt::format("counting pass {}", entry.cycle)
                       : fmt::format("{} collection {}",
                                     is_major ? "partial" : name_of(entry.cycle_kind), entry.cycle);
  } else if (counting_) {
    tell(Event::kCounted, cycle_ + " keeps it, since its count is above 0");
  } else if (!std::exchange(old_, region().old) && region().old) {
    tell(Event::kRelabelled, cycle_ + " leaves it in place: it is promoted with no copy");
  }
}

void Life::phase_began(const Entry& entry) {
  if (!settings_.is_concurrent()) return stopped_phase_began(entry);
  stopped_ = is_pause(entry.phase);
  if (stopped_ || entry.phase == Phase::kMark) {
    marked_ = false;
    cycle_ = cycle_text(entry);
  }
  if (entry.phase == Phase::kReset) {
    from_space_copy_ = {};
    if (condemned_) return finish(cycle_text(entry) + " ends without having reached it");
  }
  if (!std::exchange(old_, region().old) && region().old) {
    tell(Event::kRelabelled, fmt::format("{} relabels region {} old: it is promoted with no copy",
                                         cycle_text(entry), region_number()));
  }
  if (entry.phase == Phase::kEvacuate && (object_.state() & state::kCollectionSet) != 0) {
    condemned_ = true;
    reader_ = 0;
    tell(Event::kCondemned, fmt::format("{} flips, with region {} in the collection set",
                                        cycle_text(entry), region_number()));
  } else if (entry.phase == Phase::kSelect && heap_.collector.is_unmarked(object_)) {
    stage_ = Stage::kFoundDead;
    tell(Event::kFoundDead,
         cycle_text(entry) + " ends its marking without having reached it: it is dead");
  } else if (entry.phase == Phase::kSelect && (object_.state() & state::kSnapshot) == 0) {
    tell(Event::kSpared,
         cycle_text(entry) + " counts it live unmarked, since it is newer than the snapshot");
  }
}

// A dead object in an old region takes up room until it is swept, or the whole region is freed.
void Life::await_burial(const Entry& entry) {
  const bool ended = entry.phase == Phase::kReset;
  if (ended && entry.cycle_kind == CycleKind::kFull) {
    stage_ = Stage::kOver;
    tell(Event::kFreed, cycle_text(entry) + " compacts the heap, and takes its memory back");
  } else if (region().free || (ended && condemned_)) {
    finish(fmt::format("{} {} region {}", cycle_text(entry),
                       condemned_ ? "evacuates the rest of" : "finds nothing live in",
                       region_number()));
  } else if (entry.phase == Phase::kEvacuate) {
    condemned_ = (object_.state() & state::kCollectionSet) != 0;
  }
}

void Life::overwritten(bool swept) {
  stage_ = Stage::kOver;
  if (swept) {
    return tell(Event::kFreed,
                fmt::format("the sweep of region {} makes its memory part of a hole, "
                            "which new objects will fill",
                            region_number()));
  }
  tell(Event::kFreed,
       fmt::format("{} {}, and takes its memory back", cycle_,
                   counting_ ? "finds its count at 0: it is dead" : "finds it dead"));
}

void Life::finish(const std::string& how) {
  const bool was_alive = std::exchange(stage_, Stage::kOver) == Stage::kAlive;
  tell(Event::kFreed,
       fmt::format("{}{}, and {}", how, was_alive ? ": it is dead" : "",
                   region().free ? "the region is freed"
                                 : "it becomes a filler in a region that could not be emptied"));
}

void Life::conclude() {
  if (is_over()) return;
  std::string verdict = fmt::format("its remains still lie in region {}", region_number());
  if (std::exchange(stage_, Stage::kOver) == Stage::kAlive) {
    const RetainingPath path = shortest_path(heap_, object_);
    const char* garbage = settings_.collector == "none"
                              ? "it is garbage, which this collector never frees"
                              : "it is garbage that no cycle has found yet";
    verdict = path.steps.empty() ? garbage : "it is still reachable: " + path.text();
  }
  tell(Event::kConcluded, "the run ends, and " + verdict);
}

Biography Life::biography(const std::string& chosen_as) const {
  ProfileRow site;
  site.type = origin_.type;
  site.frames = Symbolizer{}.frames_of(origin_.stack);
  Biography told{fmt::format("{}: {}, {}", chosen_as, site_name(site, kWidestFunction),
                             rounded_text(origin_.size)),
                 {entries_.begin(), entries_.end()}};
  if (left_out_ != 0) {
    const auto gap = told.entries.begin() + kToldAtEachEnd;
    told.entries.insert(
        gap, {(gap - 1)->time, fmt::format("({} left out)", counted(left_out_, "line"))});
  }
  return told;
}

void Life::tell(Event event, std::string text) {
  if (const std::uint64_t stores = std::exchange(stores_, 0); stores > kStoresToldInARow) {
    add(last_store_, fmt::format("(it is stored or overwritten {})",
                                 counted(stores - kStoresToldInARow, "more time")));
  }
  happened_.set(static_cast<std::size_t>(event));
  add(heap_.scheduler.now(), std::move(text));
}

void Life::add(Seconds time, std::string text) {
  if (entries_.size() == 2 * kToldAtEachEnd) {
    entries_.erase(entries_.begin() + kToldAtEachEnd);
    ++left_out_;
  }
  entries_.push_back({time, std::move(text), region_number()});
}

std::uint32_t Life::region_number() const {
  const Bytes offset = bytes_in(object_.offset - heap_.collector.memory().begin());
  return static_cast<std::uint32_t>(offset.count / settings_.region_size.count);
}

std::string Life::place() const {
  return fmt::format("{}, in {}", address_text(heap_, object_.address()), region().name);
}

// Outside the heap the locator would take the handle table's lock.
std::string Life::slot_text(const void* slot) const {
  if (!heap_.collector.memory().contains(slot)) return "a handle";
  const std::optional<Location::Enclosing> holder =
      locate(heap_, slot, landmarks_.at_or_below(offset_of(slot))).object;
  if (!holder) return "a slot at " + address_text(heap_, slot);
  return fmt::format("{}{}", short_type_name(holder->type), holder->field);
}

const std::string& Life::who(const Entry& entry) const { return history_.name_of(entry.thread); }

}  // namespace heapling::core
