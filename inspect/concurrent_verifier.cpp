#include "heapling/inspect/concurrent_verifier.h"

#include <algorithm>

namespace heapling::core {

void ConcurrentVerifier::verify(Check check) {
  for (MutatorState* thread : safepoint_.threads()) thread->tlab.make_parsable();
  check_regions(check);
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
  const Words region_words = gc_.regions.region_words();
  for (const Region& region : gc_.regions.all()) {
    starts_.clear(region.begin, region_words);
    const Offset end = region.begin + region_words;
    if (check == Check::kBeforeMarking && gc_.bitmap.next_marked(region.begin, end) != end) {
      throw Violation{.invariant = "clean bitmap",
                      .complaint = "a mark is left from an earlier cycle"};
    }
    if (region.use == Region::Use::kFree || region.use == Region::Use::kContinuation) continue;
    (region.old() ? counted.old : counted.young) += bytes_in(region.end - region.begin);
    if ((region.state() & (region.old() ? state::kOld : state::kYoung)) == 0) {
      throw Violation{.invariant = "accounting",
                      .complaint = "a region's state is not its generation's"};
    }
    check_objects(region, check);
  }
  const HeapUsage usage = gc_.regions.usage();
  if (counted.young != usage.young || counted.old != usage.old) {
    throw Violation{.invariant = "accounting",
                    .complaint = "the regions do not add up to their counts"};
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
    if (check == Check::kAfterMarking && gc_.bitmap.is_marked(object)) marked += header.words();
  });
  if (check == Check::kAfterMarking && region.marked &&
      marked != region.live.load(std::memory_order_relaxed)) {
    throw Violation{.invariant = "accounting",
                    .complaint = "a region's live bytes are not its marked ones"};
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
