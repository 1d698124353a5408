#include "heapling/gc/concurrent/evacuator.h"

#include <ranges>

#include "heapling/gc/concurrent/speed/drafts.h"

namespace heapling::core {
namespace {

constexpr Words kBufferWords = words_in(16_KiB);

}  // namespace

// The textbook's loop: take a slot from the stack, forward its target, and heal the slot.
void Evacuator::trace(Tracer& tracer) {
  std::ptrdiff_t budget = 3 * kBatchSize;
  const auto update_slot = [&](Work work) {
    work.visit_slot([&](auto slot) { update(slot, tracer, budget); });
  };
  const auto find_slots = [&](Work work) {
    if (work.kind() == Work::Kind::kElements) {
      visit_chunk(work, tracer.evacuating,
                  [&](auto slot) { push_if_moving(slot, tracer.evacuating); });
    } else {
      walk(work.object(), tracer);
    }
    budget -= kChunkSize / 2;
  };
  work_through(tracer.evacuating, budget, EvacuatorPrefetcher{scheduler_}, update_slot, find_slots);
}

template <class Bits>
[[gnu::always_inline]] inline void Evacuator::update(Slot<Bits> slot, Tracer& tracer,
                                                     std::ptrdiff_t& budget) {
  Object target = slot.target();
  if ((target.state() & state::kCollectionSet) != 0) {
    const Object fresh = forward(target, tracer, Drafts::kMostObjects, budget);
    slot.heal(target, fresh);
    target = fresh;
  }
  // This flip emptied the remembered set, and the next young cycle needs the slot again. An eden
  // target was stored after the flip, and the store barrier has seen to it.
  if ((target.state() & (state::kYoung | state::kEden)) == state::kYoung &&
      regions_.reservation().contains(slot.address) && (slot.state() & state::kOld) != 0) {
    remembered_.remember(Work::of(slot), tracer);
  }
}

// Makes a copy in private, and then tries to publish it by swapping the original's header.
[[gnu::noinline]] Object Evacuator::copy(Object first, Header header, std::size_t most,
                                         Tracer& tracer, std::ptrdiff_t& budget) {
  if (observer_ != nullptr && observer_->refuses_copy()) return self_forward(first, header, tracer);
  const Region& region = regions_.of(first.offset);
  Range& buffer = tracer.copy_buffers[region.age];
  Object mine{static_cast<Offset>(buffer.begin)};
  const Words wanted =
      buffer.size() < kBufferWords / 8 ? size_with_children(first, header) : header.words();
  if (buffer.size() >= wanted) [[likely]] {
    buffer.begin += header.words();
  } else {
    mine =
        region.humongous() ? Object{} : allocate_slowly(tracer, region.age, header.words(), wanted);
    if (!mine) return self_forward(first, header, tracer);
    // It may be old and the buffer young, and a slot between drafts is never remembered.
    if (mine.state() != state_at(buffer.begin)) most = 1;
  }
  const Words room = buffer.size();
  Drafts drafts{tracer.evacuating};
  drafts.write(first, header, mine, most, buffer);
  budget -= static_cast<std::ptrdiff_t>(header.words() + room - buffer.size()) / 4;
  const Object winner = drafts.publish(
      [&](Header next) {
        if (observer_ != nullptr) [[unlikely]]
          observer_->copying(next.words());
      },
      [&](Object from, Object to) {
        if (observer_ != nullptr) [[unlikely]]
          observer_->copied(from, to);
      });
  if (drafts.lost() != 0) [[unlikely]] {
    count_copied(region.age, mine.offset, -drafts.lost());
    // The first may be large, and have a range of its own.
    const Range unused{mine.offset, mine.offset + header.words()};
    if (winner != mine) holes_.give_back(tracer.holes, to_space_[next_age(region.age)], unused);
  }
  return winner;
}

// Forwards an object to itself, by the same swap, so it still has only one version.
[[gnu::noinline]] Object Evacuator::self_forward(Object object, Header header, Tracer& tracer) {
  scheduler_.step();
  bool won = false;
  const Object winner = object.forward_to(object, header, won);
  if (won) {
    regions_.of(object.offset).has_self_forwarded.store(true, kRelaxed);
    push_slots(object, tracer.evacuating);
    if (observer_ != nullptr) observer_->self_forwarded(object);
  }
  return winner;
}

Evacuator::Evacuator(Regions& regions, const Marker& marker, Holes& holes,
                     RememberedSet& remembered, Scheduler& scheduler, Observer* observer)
    : regions_(regions),
      marker_(marker),
      holes_(holes),
      remembered_(remembered),
      scheduler_(scheduler),
      observer_(observer) {
  for (Age age = 0; age < kAges; ++age) {
    to_space_.emplace_back(regions, scheduler, Taker::kCollector, age);
  }
}

Evacuator::~Evacuator() {
  if (under_way_) address_space.evacuating.fetch_sub(1, kRelaxed);
}

void Evacuator::flip(const RegionList& old_regions, unsigned tenuring_threshold) {
  ++epoch_;
  threshold_ = tenuring_threshold;
  failed_.clear();
  sources_.clear();
  collection_set_.clear();
  collection_set_.swap(regions_.young());
  collection_set_.insert(collection_set_.end(), old_regions.begin(), old_regions.end());
  for (const Region* region : prefetched(collection_set_)) {
    // It will turn old where it stands, so from now on its slots must be remembered.
    const bool promoted = region->humongous() && next_age(region->age) == kOldAge;
    region->change_state(state::kCollectionSet | (promoted ? state::kOld | state::kGuarded : 0),
                         state::kEden);
  }
  if (!old_regions.empty()) {
    std::erase_if(regions_.old(), [](const Region* region) {
      return (region->state() & state::kCollectionSet) != 0;
    });
  }
  under_way_ = true;
  address_space.evacuating.fetch_add(1, kRelaxed);
}

void Evacuator::walk_old_regions() {
  sources_ = regions_.old();
  for (Region* region : sources_) region->top_at_flip = region->used_end();
}

[[gnu::noinline]] Object Evacuator::allocate_slowly(Tracer& tracer, Age age, Words words,
                                                    Words wanted) {
  const bool alone = words > kBufferWords / 8;
  if (!alone) retire(tracer, age);
  const Words most = alone ? words : kBufferWords;
  Range range = holes_.allocate(tracer.holes, to_space_[next_age(age)], wanted, most);
  // A survivor that finds no young region is promoted early.
  if (!range) range = holes_.allocate(tracer.holes, to_space_[kOldAge], words, most);
  if (!range) return {};
  count_copied(age, range.begin, range.size());
  if (!alone) tracer.copy_buffers[age] = {.begin = range.begin + words, .end = range.end};
  return {static_cast<Offset>(range.begin)};
}

// Scans the next few objects of a source region. In one that was marked, only the marked words are
// read. A dead object may point to memory freed long ago, and a hole may hold a half-built one.
[[gnu::noinline, gnu::flatten]] void Evacuator::walk(Object from, Tracer& tracer) {
  const Region& region = regions_.of(from.offset);
  const Offset end = region.top_at_flip;
  const MarkBitmap& marks = marker_.last_marks();
  const auto next = [&](Offset at) { return region.marked ? marks.next_marked(at, end) : at; };
  const std::size_t below = tracer.evacuating.size();
  Offset at = next(from.offset);
  for (std::size_t count = 0; at < end && count < 2 * kChunkSize; ++count) {
    __builtin_prefetch(address_of(at + kLookAhead));
    push_slots({at}, tracer.evacuating);
    at = next(static_cast<Offset>(at + Object{at}.header().words()));
  }
  // Under its slots, so that the stack stays short.
  const auto place = tracer.evacuating.begin() + static_cast<std::ptrdiff_t>(below);
  if (at < end) tracer.evacuating.insert(place, Work::of(Object{at}));
}

[[gnu::noinline]] void Evacuator::retire(Tracer& tracer, Age age) {
  const Range unused = std::exchange(tracer.copy_buffers[age], {});
  if (!unused) return;
  count_copied(age, unused.begin, -unused.size());
  holes_.give_back(tracer.holes, to_space_[next_age(age)], unused);
}

// A buffer counts as a whole, and what is not used is taken off again.
void Evacuator::count_copied(Age age, Words to, Words size) {
  copied_[age].fetch_add(size, kRelaxed);
  if (age < kOldAge && (state_at(to) & state::kOld) != 0) promoted_.fetch_add(size, kRelaxed);
}

void Evacuator::retire_buffers(Tracer& tracer) {
  for (Age age = 0; age < kAges; ++age) retire(tracer, age);
}

Survival Evacuator::finish() {
  Survival survival{.promoted = bytes_in(promoted_.exchange(0, kRelaxed))};
  for (Age age = 0; age < kAges; ++age) {
    survival.survived[age] = bytes_in(copied_[age].exchange(0, kRelaxed));
    survival.copied += survival.survived[age];
    if (age < kOldAge) to_space_[age].retire();
  }
  RegionList emptied;
  emptied.reserve(prefetched(collection_set_).size());
  for (Region* region : collection_set_) {
    const Bytes size = bytes_in(region->used_end() - region->begin);
    survival.collected[region->age] += size;
    if (!region->has_self_forwarded.load(kRelaxed)) {
      emptied.push_back(region);
      continue;
    }
    region->has_self_forwarded.store(false, kRelaxed);
    if (region->humongous()) {
      repair(*region);
      if (next_age(region->age) == kOldAge) survival.promoted += size;
      survival.survived[region->age] += size;
      regions_.relabel(*region, next_age(region->age));
    } else {
      failed_.push_back(region);
      regions_.relabel(*region, region->age);
    }
  }
  regions_.release(emptied);
  under_way_ = false;
  address_space.evacuating.fetch_sub(1, kRelaxed);
  return survival;
}

// What is not self-forwarded is a from-space copy or dead, and its references are no longer
// updated.
void Evacuator::repair(const Region& region) {
  for_each_object(region, [](Object object) {
    const Header header = object.header();
    if (header.self_forwarded()) {
      object.flip_header_bits(Header::kSelfForwarded);
    } else {
      fill(object.offset, object.offset + object.words());
    }
  });
}

}  // namespace heapling::core
