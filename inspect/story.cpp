#include "heapling/inspect/story.h"

#include <fmt/format.h>

#include <ranges>
#include <set>

#include "heapling/inspect/locator.h"

namespace heapling::core {
namespace {

using Entry = History::Entry;
using Kind = History::Kind;

// Picks the entries that bear on one object, looking back from the failure.
class Storyteller {
 public:
  Storyteller(const HeapView& heap, const History& history, Barrier removed,
              const Violation& violation)
      : heap_(heap),
        history_(history),
        removed_(removed),
        entries_(history.entries()),
        violation_(violation) {}

  std::string tell() {
    const bool satb = removed_ == Barrier::kSatb;
    const std::size_t start = last(entries_.size(), [&](const Entry& entry) {
      return entry.kind == Kind::kPhase && entry.phase == (satb ? Phase::kMark : Phase::kEvacuate);
    });
    first_ = start < entries_.size() ? start : 0;
    pick(start);
    pick_moves_and_stores(violation_.object);
    if (satb) pick_unlinking(violation_.object);
    if (const std::optional<Location::Enclosing> holder = locate(heap_, violation_.slot).object) {
      pick_last(Kind::kMarked, &Entry::object, {offset_of(holder->address)});
    }
    std::string text = "How it came about, in virtual time:\n";
    for (const std::size_t index : picked_) {
      text += fmt::format("  {:9.3f} us  {}\n", 1e6 * entries_[index].time.count(), line(index));
    }
    return text + fmt::format("  {:9.3f} us  {}\n", 1e6 * heap_.scheduler.now().count(), ending());
  }

 private:
  const char* ending() const {
    if (removed_ == Barrier::kLoad) {
      return "the program has one version of the object and the collector another";
    }
    return removed_ == Barrier::kSatb
               ? "marking ends without reaching the object, so its memory would be reused"
               : "a young cycle begins that never looks at that slot, and would leave it dangling";
  }

  // The index of the last match before `end`, or one past the history.
  std::size_t last(std::size_t end, auto matches) const {
    for (std::size_t index = std::min(end, entries_.size()); index-- > first_;) {
      if (matches(entries_[index])) return index;
    }
    return entries_.size();
  }
  bool pick(std::size_t index) { return index < entries_.size() && (picked_.insert(index), true); }
  std::size_t pick_last(Kind kind, Object Entry::* part, Object object,
                        std::size_t end = SIZE_MAX) {
    const std::size_t index =
        last(end, [&](const Entry& entry) { return entry.kind == kind && entry.*part == object; });
    pick(index);
    return index;
  }

  void pick_moves_and_stores(Object object) {
    pick_last(Kind::kCopied, &Entry::object, object);
    const std::size_t store = last(SIZE_MAX, [&](const Entry& entry) {
      return entry.kind == Kind::kWrite && entry.object == object &&
             moved_to(entry.slot, &entry) == violation_.slot;
    });
    pick(store);
    pick_last(Kind::kRead, &Entry::object, object, store);
  }

  // The overwriting that cut the marker off: of the object itself, or of one that led to it.
  void pick_unlinking(Object object) {
    constexpr int kMostLinks = 4;
    for (int link = 0; link < kMostLinks; ++link) {
      if (pick_last(Kind::kWrite, &Entry::other, object) < entries_.size()) return;
      const std::size_t read = last(SIZE_MAX, [&](const Entry& entry) {
        return entry.kind == Kind::kRead && entry.object == object && unmarked_holder(entry.slot);
      });
      if (!pick(read)) return;
      object = unmarked_holder(entries_[read].slot);
    }
  }

  Object unmarked_holder(const void* slot) const {
    const std::optional<Location::Enclosing> holder = locate(heap_, slot).object;
    const Object object{holder ? offset_of(holder->address) : 0};
    return heap_.collector.is_unmarked(object) ? object : Object{};
  }

  // Where an address that `since` speaks of is now.
  const void* moved_to(const void* address, const Entry* since) const {
    bool after = false;
    for (const Entry& entry : entries_ | std::views::drop(first_)) {
      if (!std::exchange(after, after || &entry == since) || !entry.moved()) continue;
      const auto inside = reinterpret_cast<std::uintptr_t>(address) -
                          reinterpret_cast<std::uintptr_t>(entry.object.address());
      if (inside < bytes_in(entry.words).count) address = entry.other.address() + inside;
    }
    return address;
  }

  std::string name(const void* address) const {
    const Location place = locate(heap_, address);
    if (!heap_.collector.memory().contains(address)) return place.description;
    if (!place.object) return "an object that has since gone";
    return fmt::format("{}@{}{}", short_type_name(place.object->type),
                       address_text(heap_, place.object->address), place.object->field);
  }
  std::string name(Object object) const { return object ? name(object.address()) : "null"; }

  std::string line(std::size_t index) const {
    const Entry& entry = entries_[index];
    const std::string& who = history_.name_of(entry.thread);
    const std::string slot = entry.slot != nullptr ? name(moved_to(entry.slot, &entry)) : "";
    switch (entry.kind) {
      case Kind::kRead:
        return fmt::format("{} reads {} and gets {}{}", who, slot, name(entry.object),
                           missing(Barrier::kLoad, "; no barrier forwards it"));
      case Kind::kWrite:
        if (entry.object == violation_.object) {
          return fmt::format("{} stores {} in {}{}", who, name(entry.object), slot,
                             missing(Barrier::kRemembered, "; no barrier remembers the slot"));
        }
        return fmt::format("{} overwrites {}, which held {}{}", who, slot, name(entry.other),
                           missing(Barrier::kSatb, "; no barrier logs it"));
      case Kind::kMarked:
        return fmt::format("{} marks and scans {}", who, name(entry.object));
      case Kind::kCopied:
        return fmt::format("{} copies {} to {}", who, name(entry.object), name(entry.other));
      default:
        return fmt::format("{} cycle {} {}", name_of(entry.cycle_kind), entry.cycle,
                           entry.phase == Phase::kMark ? "takes its snapshot" : "flips");
    }
  }

  const char* missing(Barrier barrier, const char* remark) const {
    return removed_ == barrier ? remark : "";
  }

  const HeapView& heap_;
  const History& history_;
  Barrier removed_;
  const std::deque<Entry>& entries_;
  const Violation& violation_;
  std::size_t first_ = 0;
  std::set<std::size_t> picked_;
};

std::string whereabouts(const HeapView& heap, const Violation& violation) {
  std::string text;
  if (violation.object) {
    text += "The object is at " + locate(heap, violation.object.address()).text() + ".\n";
  }
  if (violation.slot != nullptr) {
    text += "The reference is " + locate(heap, violation.slot).description + ".\n";
  }
  // If the object is gone, the one that refers to it is what the program can still reach.
  RetainingPath path = shortest_path(heap, violation.object);
  if (path.steps.empty() && violation.slot != nullptr) {
    if (const auto holder = locate(heap, violation.slot).object) {
      path = shortest_path(heap, {offset_of(holder->address)});
    }
  }
  return path.steps.empty() ? text : text + "The program reaches it by " + path.text() + ".\n";
}

}  // namespace

std::string_view short_type_name(std::string_view type) {
  const std::size_t last = type.rfind("::");
  return last == type.npos || type.find('<') != type.npos ? type : type.substr(last + 2);
}

std::string tell_story(const HeapView& heap, const History* history, Barrier removed,
                       const Violation& violation) {
  const bool recorded = removed != Barrier::kNone && violation.object;
  return whereabouts(heap, violation) +
         (recorded ? Storyteller{heap, *history, removed, violation}.tell() : "");
}

}  // namespace heapling::core
