#include "heapling/inspect/concurrent_verifier.h"

#include <algorithm>
#include <utility>

namespace heapling::core {

void ConcurrentVerifier::verify(Check check) {
  for (MutatorState* thread : safepoint_.threads()) thread->tlab.make_parsable();
  check_regions(check);
  check_holes();
  if (check == Check::kBeforeYoungFlip) {
    remembered_.clear();
    for (const Packet& packet : gc_.remembered.packets()) {
      remembered_.insert(remembered_.end(), packet.begin(), packet.end());
    }
    std::ranges::sort(remembered_);
  }

  const auto follow = [&](const Reference& reference) {
    check_reference(reference, check);
    return reference.slot.target();
  };
  Reachability walk{gc_.memory()};
  walk.walk_from_roots(roots_, follow);
  // Until the weak pass has run, a weak handle may point to what tracing has left for dead.
  if (check != Check::kAfterMarking && check != Check::kAfterEvacuation) {
    walk.walk_from_weak_handles(roots_, follow);
  }
}

void ConcurrentVerifier::check_regions(Check check) {
  HeapUsage counted;
  for (const Range range : std::exchange(parsed_, {})) starts_.clear(range);
  for (const Region& region : gc_.regions.all()) {
    if (!region.heads(state::kYoung | state::kOld)) continue;
    // Marking looks only at regions that are in use when it starts.
    if (check == Check::kBeforeMarking &&
        gc_.marker.marks().next_marked(region.begin, region.end) != region.end) {
      throw Violation{.invariant = "clean bitmap",
                      .complaint = "a mark is left from an earlier cycle"};
    }
    (region.old() ? counted.old : counted.young) += bytes_in(region.size());
    parsed_.push_back({region.begin, region.end});
    check_objects(region, check);
  }
  const HeapUsage usage = gc_.regions.usage();
  if (counted.young != usage.young || counted.old != usage.old + usage.holes) {
    throw Violation{.invariant = "accounting",
                    .complaint = "the regions do not add up to their counts"};
  }
}

// What is in a hole is no object, so a reference to it is then found dangling.
void ConcurrentVerifier::check_holes() {
  std::vector<Range> holes;
  const MarkBitmap& bits = gc_.marker.last_marks();
  Words unswept = 0;
  for (const auto& [listed, swept] : gc_.holes.to_sweep_) {
    for (const Region* region : listed) {
      const Range rest{region->begin + (region == listed.back() ? swept : 0), region->end};
      Holes::for_each_hole(bits, *region, rest, [&](Range hole) {
        holes.push_back(hole);
        if (region->age() == kOldAge) unswept += hole.size();
      });
    }
  }
  if (bytes_in(unswept) != gc_.regions.usage().holes) {
    throw Violation{.invariant = "accounting",
                    .complaint = "the holes do not add up to their count"};
  }
  const auto add_listed = [&](Range hole) {
    const Object filler{static_cast<Offset>(holes.emplace_back(hole).begin)};
    if (filler.header().type() != Header::kFiller) {
      throw Violation{"dead holes", "a free list holds an object", filler};
    }
  };
  for (const FreeList& list : gc_.holes.handed_on_) list.for_each(add_listed);
  gc_.for_each_free_list([&](const FreeLists& lists) {
    for (const FreeList& list : lists.by_age) list.for_each(add_listed);
  });
  std::ranges::sort(holes, {}, &Range::begin);
  Words end = 0;
  for (const Range hole : holes) {
    const Object first{static_cast<Offset>(hole.begin)};
    const Region& region = gc_.regions.of(first.offset);
    if (hole.begin < std::exchange(end, hole.end)) {
      throw Violation{"dead holes", "a hole is listed twice", first};
    }
    if (!region.heads(state::kOld) || !gc_.regions.is_marked(region) ||
        region.heads(state::kCollectionSet)) {
      throw Violation{"dead holes", "a hole is listed in a region that is not to stay", first};
    }
    starts_.unmark_words(hole);
  }
}

void ConcurrentVerifier::check_objects(const Region& region, Check check) {
  const TypeId types = type_count();
  const bool in_set = (region.state() & state::kCollectionSet) != 0;
  const bool to_repair = std::ranges::count(gc_.evacuator.failed(), &region) != 0;
  Words marked = 0;
  for_each_object(region, [&](Object object) {
    const Header header = object.header();
    if (header.type() >= types || object.offset + object.words() > region.used_end()) {
      throw Violation{
          .invariant = "parsable", .complaint = "a header is not an object's", .object = object};
    }
    if (object.forwardee(header) && !in_set && !to_repair) {
      throw Violation{.invariant = "one version",
                      .complaint = "an object outside the collection set is forwarded",
                      .object = object};
    }
    if (header.type() != Header::kFiller) starts_.mark_alone(object);
    if (check != Check::kAfterMarking || !gc_.marker.marks().is_marked(object)) return;
    marked += header.words();
    const auto end = static_cast<Offset>(object.offset + (region.humongous ? 1 : header.words()));
    if (gc_.marker.marks().next_unmarked(object.offset, end) != end) {
      throw Violation{"dead holes", "a part of a marked object is not marked", object};
    }
  });
  if (check == Check::kAfterMarking && gc_.regions.is_marked(region) &&
      marked != gc_.marker.marked_in(region)) {
    throw Violation{.invariant = "accounting",
                    .complaint = "a region's marked words are not those of its marked objects"};
  }
}

void ConcurrentVerifier::check_reference(const Reference& reference, Check check) const {
  const Object target = reference.slot.target();
  const auto require = [&](bool holds, const char* invariant, const char* complaint) {
    if (!holds) throw Violation{invariant, complaint, target, reference.slot.address};
  };
  require(gc_.memory().contains(target.address()) && starts_.is_marked(target),
          "no dangling references", "a live reference points where there is no object");
  const Header header = target.header();
  require(!header.forwarded() &&
              ((target.state() & state::kCollectionSet) == 0 || header.self_forwarded()),
          "to-space", "a live reference still points into the collection set, about to be freed");
  require(check != Check::kAfterMarking || !gc_.marker.is_unmarked(target), "snapshot",
          "marking has ended, and an object that is still reachable is not marked");
  const bool old_to_young =
      (reference.holder.state() & state::kOld) != 0 && (target.state() & state::kYoung) != 0;
  require(check != Check::kBeforeYoungFlip || !old_to_young ||
              std::ranges::binary_search(remembered_, Work::of(reference.slot)),
          "remembered",
          "an old object points to a young one, and the young cycle will not know it");
}

}  // namespace heapling::core
