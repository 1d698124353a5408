#include "heapling/gc/concurrent/evacuator.h"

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
  OpenedFirst stack{tracer.evacuating};
  const auto find_slots = [&](Work work) {
    const auto open = [&](auto slot) { push_if_moving(slot, stack); };
    budget -= work.is_grey() ? 2 : kChunkSize / 2;
    if (work.is_grey()) return scan(work.object(), work.object().header(), tracer.evacuating, open);
    if (work.kind() == Work::Kind::kElements) return visit_chunk(work, tracer.evacuating, open);
    walk(work.object(), tracer);
  };
  work_through(stack, budget, EvacuatorPrefetcher{scheduler}, update_slot, find_slots);
  stack.close();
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
      (slot.state() & state::kOld) != 0) {
    remembered.remember(Work::of(slot), tracer);
  }
}

// Makes a copy in private, and then tries to publish it by swapping the original's header.
[[gnu::noinline]] Object Evacuator::copy(Object first, Header header, std::size_t most,
                                         Tracer& tracer, std::ptrdiff_t& budget) {
  if (observer != nullptr && observer->refuses_copy()) return self_forward(first, header, tracer);
  const Region& region = regions.of(first.offset);
  const Age age = region.age();
  Range& buffer = tracer.copy_buffers[age];
  Object mine{static_cast<Offset>(buffer.begin)};
  const Words wanted =
      buffer.size() < kBufferWords / 8 ? size_with_children(first, header) : header.words();
  if (buffer.size() >= wanted) [[likely]] {
    buffer.begin += header.words();
  } else {
    mine = region.humongous ? Object{} : allocate_slowly(tracer, age, header.words(), wanted);
    if (!mine) return self_forward(first, header, tracer);
    // It may be old and the buffer young, and a slot between drafts is never remembered.
    if (((mine.state() ^ state_at(buffer.begin)) & state::kOld) != 0) most = 1;
  }
  const Words room = buffer.size();
  Drafts drafts{tracer.evacuating};
  drafts.write(first, header, mine, most, buffer);
  budget -= static_cast<std::ptrdiff_t>(header.words() + room - buffer.size()) / 4;
  const Object winner = drafts.publish(
      [&](Header next) {
        if (observer != nullptr) [[unlikely]]
          observer->copying(next.words());
      },
      [&](Object from, Object to) {
        if (observer != nullptr) [[unlikely]]
          observer->copied(from, to);
      });
  if (drafts.lost() != 0) [[unlikely]] {
    count_copied(age, mine.offset, -drafts.lost());
    // The first may be large, and have a range of its own.
    const Range unused{mine.offset, mine.offset + header.words()};
    if (winner != mine) holes.give_back(tracer.holes, to_space_[next_age(age)], unused);
  }
  return winner;
}

// Forwards an object to itself, by the same swap, so it still has only one version.
[[gnu::noinline]] Object Evacuator::self_forward(Object object, Header header, Tracer& tracer) {
  scheduler.step();
  bool won = false;
  const Object winner = object.forward_to(object, header, won);
  if (!won) return winner;
  tracer.evacuating.push_back(Work::grey(object));
  if (observer != nullptr) observer->self_forwarded(object);
  Region& region = regions.of(object.offset);
  if (region.has_self_forwarded.exchange(true, kRelaxed)) return winner;
  const std::scoped_lock guard{lock_};
  failed_.push_back(&region);
  return winner;
}

Evacuator::Evacuator(const EvacuatorParts& parts) : EvacuatorParts(parts) {
  for (Age age = 0; age < kAges; ++age) {
    to_space_.emplace_back(regions, scheduler, Taker::kCollector, age);
  }
}

Evacuator::~Evacuator() {
  if (under_way_) address_space.evacuating.fetch_sub(1, kRelaxed);
}

void Evacuator::flip(const BoundsList& old_regions, unsigned tenuring_threshold) {
  ++epoch_;
  threshold_ = tenuring_threshold;
  failed_.clear();
  collection_set_.clear();
  collection_set_.swap(regions.young());
  collection_set_.insert(collection_set_.end(), old_regions.begin(), old_regions.end());
  for (const RegionBounds& region : collection_set_) {
    // It will turn old where it stands, so from now on its slots must be remembered.
    const bool promoted = region.humongous && next_age(regions.at(region.begin).age()) == kOldAge;
    region.change_state(state::kCollectionSet | (promoted ? state::kOld | state::kGuarded : 0),
                        state::kEden);
  }
  under_way_ = true;
  address_space.evacuating.fetch_add(1, kRelaxed);
}

// Copies go to fresh regions or to holes, so the walk meets none that is half made.
void Evacuator::walk_old_regions() {
  retire_old_regions();
  regions.change_old(state::kSource);
}

void Evacuator::measure_collection_set() {
  for (const RegionBounds& bounds : collection_set_) {
    const Region& region = regions.at(bounds.begin);
    collected_[region.age()] += bytes_in(region.used_end() - region.begin);
  }
}

[[gnu::noinline]] Object Evacuator::allocate_slowly(Tracer& tracer, Age age, Words words,
                                                    Words wanted) {
  const bool alone = words > kBufferWords / 8;
  if (!alone) retire(tracer, age);
  const Words most = alone ? words : kBufferWords;
  Range range = holes.allocate(tracer.holes, to_space_[next_age(age)], wanted, most);
  // A survivor that finds no young region is promoted early.
  if (!range && next_age(age) != kOldAge)
    range = holes.allocate(tracer.holes, to_space_[kOldAge], words, most);
  if (!range) return {};
  count_copied(age, range.begin, range.size());
  if (!alone) tracer.copy_buffers[age] = {.begin = range.begin + words, .end = range.end};
  return {static_cast<Offset>(range.begin)};
}

// Scans the next few objects of a source region. In one that was marked, only the marked words are
// read. A dead object may point to memory freed long ago, and a hole may hold a half-built one.
[[gnu::noinline, gnu::flatten]] void Evacuator::walk(Object from, Tracer& tracer) {
  const Region& region = regions.of(from.offset);
  const Offset end = region.used_end();
  const bool marked = regions.is_marked(region);
  const MarkBitmap& marks = marker.last_marks();
  const auto next = [&](Offset at) { return marked ? marks.next_marked(at, end) : at; };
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
  holes.give_back(tracer.holes, to_space_[next_age(age)], unused);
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
  Survival survival{.collected = std::exchange(collected_, {}),
                    .promoted = bytes_in(promoted_.exchange(0, kRelaxed))};
  for (Age age = 0; age < kAges; ++age) {
    survival.survived[age] = bytes_in(copied_[age].exchange(0, kRelaxed));
    survival.copied += survival.survived[age];
    if (age < kOldAge) to_space_[age].retire();
  }
  std::erase_if(failed_, [&](Region* region) {
    region->has_self_forwarded.store(false, kRelaxed);
    const Age age = region->age();
    regions.relabel(*region, region->humongous ? next_age(age) : age);
    if (!region->humongous) return false;
    repair(*region);
    const Bytes size = bytes_in(region->used_end() - region->begin);
    if (region->old()) survival.promoted += size;
    survival.survived[age] += size;
    return true;
  });
  regions.release(collection_set_, state::kCollectionSet);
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
