#include "heapling/gc/verifier.h"

#include <algorithm>

#include "heapling/gc/collector.h"
#include "heapling/support/errors.h"

namespace heapling::core {

void Verifier::verify(Check check) {
  for (MutatorState* thread : gc_.safepoint.threads()) thread->tlab.make_parsable();
  check_regions(check);
  if (check == Check::kBeforeYoungFlip) {
    remembered_.clear();
    for (const Packet& packet : gc_.remembered.packets()) {
      remembered_.insert(remembered_.end(), packet.begin(), packet.end());
    }
    std::ranges::sort(remembered_);
  }

  const auto follow = [&](auto slot) { check_reference(slot.address, slot.target(), check); };
  gc_.roots.for_each_strong([&](auto slot, RootStack* /*stack*/) { follow(slot); });
  // Until the weak pass has run, a weak handle may point to what tracing has left for dead.
  if (check != Check::kAfterMarking && check != Check::kAfterEvacuation) {
    gc_.roots.weaks.for_each([&](std::uint32_t& handle) { follow(ReferenceSlot{&handle}); });
  }
  while (!pending_.empty()) {
    const Object object = pending_.back();
    pending_.pop_back();
    for_each_slot(object, [&](auto slot) {
      follow(slot);
      if (check == Check::kBeforeYoungFlip && (object.state() & state::kOld) != 0) {
        check_remembered(Work::of(slot), slot.target());
      }
    });
  }
}

void Verifier::check_regions(Check check) {
  HeapUsage counted;
  const Words region_words = gc_.regions.region_words();
  for (const Region& region : gc_.regions.all()) {
    starts_.clear(region.begin, region_words);
    reached_.clear(region.begin, region_words);
    const Offset end = region.begin + region_words;
    if (check == Check::kBeforeMarking && gc_.bitmap.next_marked(region.begin, end) != end) {
      fail({.invariant = "clean bitmap", .complaint = "a mark is left from an earlier cycle"});
    }
    if (region.use == Region::Use::kFree || region.use == Region::Use::kContinuation) continue;
    (region.old() ? counted.old : counted.young) += bytes_in(region.end - region.begin);
    if ((region.state() & (region.old() ? state::kOld : state::kYoung)) == 0) {
      fail({.invariant = "accounting", .complaint = "a region's state is not its generation's"});
    }
    check_objects(region, check);
  }
  const HeapUsage usage = gc_.regions.usage();
  if (counted.young != usage.young || counted.old != usage.old) {
    fail({.invariant = "accounting", .complaint = "the regions do not add up to their counts"});
  }
}

void Verifier::check_objects(const Region& region, Check check) {
  const TypeId types = type_count();
  const bool in_set = (region.state() & state::kCollectionSet) != 0;
  const bool to_repair = std::ranges::count(gc_.evacuator.failed(), &region) != 0;
  Words marked = 0;
  for_each_object(region, [&](Object object) {
    const Header header = object.header();
    if (header.type() >= types || object.offset + object.words() > region.used_end()) {
      fail({.invariant = "parsable", .complaint = "a header is not an object's", .object = object});
    }
    if (object.forwardee(header) && !in_set && !to_repair) {
      fail({.invariant = "one version",
            .complaint = "an object outside the collection set is forwarded",
            .object = object});
    }
    if (header.type() != Header::kFiller) starts_.mark(object);
    if (check == Check::kAfterMarking && gc_.bitmap.is_marked(object)) marked += header.words();
  });
  if (check == Check::kAfterMarking && region.marked &&
      marked != region.live.load(std::memory_order_relaxed)) {
    fail({.invariant = "accounting", .complaint = "a region's live bytes are not its marked ones"});
  }
}

void Verifier::check_reference(const void* slot, Object target, Check check) {
  if (!target) return;
  const auto require = [&](bool holds, const char* invariant, const char* complaint) {
    if (!holds)
      fail({.invariant = invariant, .complaint = complaint, .object = target, .slot = slot});
  };
  require(gc_.regions.contains(target.address()) && starts_.is_marked(target),
          "no dangling references", "a live reference points where there is no object");
  const Header header = target.header();
  require(!header.forwarded() && ((target.state() & state::kCollectionSet) == 0 || header.kept()),
          "to-space", "a live reference still points into the collection set, about to be freed");
  require(check != Check::kAfterMarking || !gc_.marker.is_unmarked(target), "snapshot",
          "marking has ended, and an object that is still reachable is not marked");
  if (reached_.mark(target)) pending_.push_back(target);
}

void Verifier::check_remembered(Work slot, Object target) {
  if ((target.state() & state::kYoung) == 0 || std::ranges::binary_search(remembered_, slot))
    return;
  fail({.invariant = "remembered",
        .complaint = "an old object points to a young one, and the young cycle will not know it",
        .object = target,
        .slot = slot.slot<std::uint32_t>().address});
}

void Verifier::check_roots(const MutatorState& thread) {
  thread.stack->for_each(thread.roots, [&](auto slot) {
    const Object root = slot.target();
    if ((root.state() & state::kCollectionSet) == 0 || root.header().kept()) return;
    fail({.invariant = "to-space",
          .complaint = "a mutator holds an object that the collector is about to move",
          .object = root,
          .slot = slot.address});
  });
}

void Verifier::check_not_husk(Object object) {
  if (!object.header().forwarded()) return;
  fail({.invariant = "to-space",
        .complaint = "a mutator has read the old version of an object that has moved",
        .object = object});
}

void Verifier::fail(const Violation& violation) {
  gc_.cycles.throw_if_broken();
  try {
    throw BrokenHeap{violation.invariant, "Invariant \"" + std::string{violation.invariant} +
                                              "\" is broken: " + violation.complaint + ".\n" +
                                              explain_(gc_, violation)};
  } catch (const BrokenHeap&) {
    gc_.cycles.break_down();
    throw;
  }
}

}  // namespace heapling::core
