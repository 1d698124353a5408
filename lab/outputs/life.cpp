#include "heapling/lab/outputs/life.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "heapling/gc/collector.h"
#include "heapling/report/terminal/summary.h"
#include "heapling/report/terminal/table.h"
#include "heapling/runtime/heap_walk.h"
#include "heapling/runtime/locator.h"
#include "heapling/runtime/story.h"
#include "heapling/support/text.h"

namespace heapling::core {
namespace {

using Entry = History::Entry;

constexpr std::size_t kToldAtEachEnd = 30;
constexpr std::uint64_t kStoresToldInARow = 2;  // naming a slot takes a walk through its region

std::string cycle_text(CycleKind kind, std::uint64_t number) {
  return fmt::format("{} {} {}", name_of(kind), kind == CycleKind::kFull ? "collection" : "cycle",
                     number);
}
std::string cycle_text(const Entry& entry) { return cycle_text(entry.cycle_kind, entry.cycle); }
std::string cycle_text(const Cycle& cycle) {
  return cycle_text(cycle.record.kind, cycle.record.cycle);
}

std::string how_allocated(Allocation::Path path, const Region& region) {
  if (region.humongous()) return "as a humongous object, in regions of its own";
  if (path == Allocation::Path::kOutside) return "outside any TLAB";
  return path == Allocation::Path::kNewTlab ? "at the start of a new TLAB" : "from its TLAB";
}

}  // namespace

Life::Life(Collector& gc, const SlowAllocation& allocation, AllocationRecord origin)
    : gc_(gc), origin_(std::move(origin)), object_(allocation.object), old_(region().old()) {
  tell(Event::kBorn, fmt::format("{} allocates it {}: {}", MutatorState::current()->totals.name,
                                 how_allocated(allocation.path, region()), place()));
  if (!allocation.sample) return;
  tell(Event::kBorn, fmt::format("the sampler picks it, to stand for {}",
                                 figure_text(allocation.sample->bytes, "B")));
}

void Life::hear(const Entry& entry) {
  if (stage_ == Stage::kFoundDead && entry.kind == Entry::Kind::kPhase) return await_burial(entry);
  if (stage_ != Stage::kAlive) return;
  if (entry.kind == Entry::Kind::kPhase) return phase_began(entry);
  if (entry.kind == Entry::Kind::kRead) return read(entry);
  if (entry.kind == Entry::Kind::kWrite) return written(entry);
  if (entry.object != object_) return;
  if (entry.kind == Entry::Kind::kMoved) return moved(entry);
  if (entry.kind == Entry::Kind::kMarked) {
    if (std::exchange(marked_, true)) return;
    return tell(Event::kMarked,
                fmt::format("{} marks it in {}", who(entry), cycle_text(gc_.cycles.major())));
  }
  condemned_ = false;
  tell(Event::kKept,
       fmt::format("{} {}, and forwards it to itself", who(entry),
                   region().humongous() ? "finds it too big to copy" : "finds no room to copy it"));
}

void Life::read(const Entry& entry) {
  if (gc_.settings.broken_barrier == Barrier::kLoad) return;
  if (condemned_ && entry.object == object_) reader_ = entry.thread;
  if (entry.object != husk_ || !husk_) return;
  husk_ = {};  // once a cycle is enough
  tell(Event::kHealed,
       fmt::format("{} reads {}, finds the husk, and the load barrier heals the slot", who(entry),
                   slot_text(entry.slot)));
}

// Says what the store barrier is about to do, by the same tests.
void Life::written(const Entry& entry) {
  const bool stored = entry.object == object_;
  if (!stored && entry.other != object_ && !(husk_ && entry.other == husk_)) return;
  const bool remembered = stored && !region().old() && gc_.regions.contains(entry.slot) &&
                          (state_at(offset_of(entry.slot)) & state::kOld) != 0;
  const bool logged =
      !stored && gc_.cycles.major().phase == Phase::kMark && gc_.marker.is_unmarked(object_);
  const Barrier broken = gc_.settings.broken_barrier;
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
  if (!std::exchange(condemned_, false)) {
    // The regions get their labels back only after the last move.
    return tell(Event::kSlid,
                fmt::format("{} slides it to {}, in region {}", cycle_text(gc_.cycles.major()),
                            address_text(gc_, object_.address()), region_number()));
  }
  husk_ = from;
  const bool promoted = !std::exchange(old_, region().old()) && region().old();
  const bool by_barrier = entry.thread != 0 && entry.thread == reader_;
  if (promoted) happened_.set(static_cast<std::size_t>(Event::kPromoted));
  tell(by_barrier ? Event::kCopiedByBarrier : Event::kCopied,
       fmt::format("{}{} copies it to {}{}", who(entry),
                   by_barrier ? " reads it first, so the load barrier" : "", place(),
                   promoted ? ": it is promoted" : ""));
}

void Life::phase_began(const Entry& entry) {
  if (entry.phase == Phase::kMark) marked_ = false;
  if (entry.phase == Phase::kReset) {
    husk_ = {};
    if (condemned_) return finish(cycle_text(entry) + " ends without having reached it");
  }
  if (!std::exchange(old_, region().old()) && region().old()) {
    tell(Event::kRelabelled, fmt::format("{} relabels region {} old: it is promoted with no copy",
                                         cycle_text(entry), region_number()));
  }
  if (entry.phase == Phase::kEvacuate && (object_.state() & state::kCollectionSet) != 0) {
    condemned_ = true;
    reader_ = 0;
    tell(Event::kCondemned, fmt::format("{} flips, with region {} in the collection set",
                                        cycle_text(entry), region_number()));
  } else if (entry.phase == Phase::kSelect && gc_.marker.is_unmarked(object_)) {
    stage_ = Stage::kFoundDead;
    tell(Event::kFoundDead,
         cycle_text(entry) + " ends its marking without having reached it: it is dead");
  } else if (entry.phase == Phase::kSelect && (object_.state() & state::kSnapshot) == 0) {
    tell(Event::kSpared,
         cycle_text(entry) + " counts it live unmarked, since it is newer than the snapshot");
  }
}

// A dead object in an old region takes up room until the whole region is dealt with.
void Life::await_burial(const Entry& entry) {
  const bool ended = entry.phase == Phase::kReset;
  if (ended && entry.cycle_kind == CycleKind::kFull) {
    stage_ = Stage::kOver;
    tell(Event::kFreed, cycle_text(entry) + " compacts the heap, and takes its memory back");
  } else if (region().use == Region::Use::kFree || (ended && condemned_)) {
    finish(fmt::format("{} {} region {}", cycle_text(entry),
                       condemned_ ? "evacuates the rest of" : "finds nothing live in",
                       region_number()));
  } else if (entry.phase == Phase::kEvacuate) {
    condemned_ = (object_.state() & state::kCollectionSet) != 0;
  }
}

void Life::finish(const std::string& how) {
  const bool was_alive = std::exchange(stage_, Stage::kOver) == Stage::kAlive;
  tell(Event::kFreed,
       fmt::format("{}{}, and {}", how, was_alive ? ": it is dead" : "",
                   region().use == Region::Use::kFree
                       ? "the region is freed"
                       : "it becomes a filler in a region that could not be emptied"));
}

void Life::conclude() {
  if (is_over()) return;
  std::string verdict = fmt::format("its remains still lie in region {}", region_number());
  if (std::exchange(stage_, Stage::kOver) == Stage::kAlive) {
    const RetainingPath path = shortest_path(gc_, object_);
    verdict = path.steps.empty() ? "it is garbage that no cycle has found yet"
                                 : "it is still reachable: " + path.text();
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
  add(gc_.scheduler.now(), std::move(text));
}

void Life::add(Seconds time, std::string text) {
  if (entries_.size() == 2 * kToldAtEachEnd) {
    entries_.erase(entries_.begin() + kToldAtEachEnd);
    ++left_out_;
  }
  entries_.push_back({time, std::move(text), region_number()});
}

const Region& Life::region() const { return gc_.regions.of(object_.offset); }

std::uint32_t Life::region_number() const {
  return static_cast<std::uint32_t>(&region() - gc_.regions.all().data());
}

std::string Life::place() const {
  const std::string address = address_text(gc_, object_.address());
  if (region().old()) return fmt::format("{}, in old region {}", address, region_number());
  return fmt::format("{}, in young region {} of age {}", address, region_number(), region().age);
}

// Outside the heap the locator would take the handle table's lock.
std::string Life::slot_text(const void* slot) const {
  if (!gc_.regions.contains(slot)) return "a handle";
  const std::optional<Location::Enclosing> holder = locate(gc_, slot).object;
  if (!holder) return "a slot at " + address_text(gc_, slot);
  return fmt::format("{}{}", short_type_name(holder->type), holder->field);
}

const std::string& Life::who(const Entry& entry) const {
  return gc_.history->name_of(entry.thread);
}

}  // namespace heapling::core
