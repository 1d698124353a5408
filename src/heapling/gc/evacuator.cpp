#include "heapling/gc/evacuator.h"

#include <cstring>
#include <ranges>

#include "heapling/support/sanitizers.h"

namespace heapling::core {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr Words kBufferWords = words_in(16_KiB);

// The one function that TSan may not look at. Another thread can keep this object in place and go
// on to write in it while we read. Then our swap of the header fails and the torn copy is dropped.
[[gnu::no_sanitize_thread]] void copy_speculatively(Object from, Object to, Words words) {
  const auto* source = reinterpret_cast<const volatile std::uint64_t*>(from.address());
  auto* target = reinterpret_cast<std::uint64_t*>(to.address());
  // A call costs more than a few words do, and TSan would intercept it.
  if (words > 8 && !kTsan) {
    std::memcpy(to.payload(), from.payload(), bytes_in(words - 1).count);
  } else {
    for (Words word = 1; word < words; ++word) target[word] = source[word];
  }
}

// A young target outside the collection set is a survivor that a mutator has put there first. It
// needs no forwarding, but its slot may need remembering.
[[gnu::always_inline]] inline void push_if_moving(auto slot, Packet& stack) {
  const Object target = slot.target();
  if ((target.state() & (state::kCollectionSet | state::kYoung)) == 0) return;
  __builtin_prefetch(target.address(), 1);
  stack.push_back(Work::of(slot));
}

[[gnu::always_inline]] inline void scan(Object object, Header header, Packet& stack) {
  if (header.shape() == Shape::kFields) {
    for_each_field(object, header, [&](auto slot) { push_if_moving(slot, stack); });
  } else if (header.shape() != Shape::kPlain) {
    stack.push_back(Work::elements(object, 0));
  }
}

}  // namespace

Evacuator::Evacuator(const Settings& settings, Regions& regions, MarkBitmap& bitmap,
                     RememberedSet& remembered, Scheduler& scheduler, History* history)
    : faults_(settings.faults),
      regions_(regions),
      bitmap_(bitmap),
      remembered_(remembered),
      scheduler_(scheduler),
      history_(history) {
  for (Age age = 0; age <= kOldAge; ++age) {
    areas_.emplace_back(regions, scheduler, Taker::kCollector, age);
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

[[gnu::always_inline]] inline Object Evacuator::copy(Object object, Header header, Tracer& tracer) {
  const Words words = header.words();
  const Region& region = regions_.of(object.offset);
  Stretch& buffer = tracer.copy_buffers[region.age];
  Object mine{static_cast<Offset>(buffer.begin)};
  const bool buffered = buffer.size() >= words;
  if (buffered) [[likely]] {
    buffer.begin += words;
    __builtin_prefetch(address_of(buffer.begin + kLookAhead), 1);
  } else {
    mine = region.humongous() ? Object{} : allocate_slowly(buffer, region.age, words);
    if (!mine) return keep(object, header, tracer);
  }
  mine.initialize(header);
  copy_speculatively(object, mine, words);
  scheduler_.step(cost::kByteCopied, bytes_in(words));

  bool won = false;
  const Object winner = object.forward_to(mine, header, won);
  if (won) [[likely]] {
    if (history_ != nullptr) [[unlikely]]
      history_->moved(object, mine);
    scan(mine, header, tracer.evacuating);
  } else if (buffered) {
    buffer.begin = mine.offset;
  } else {
    Stretch lost{.begin = mine.offset, .end = mine.offset + words};
    retire(lost, region.age);
  }
  return winner;
}

[[gnu::flatten]] Object Evacuator::forward(Object object, Tracer& tracer) {
  const Header header = object.header();
  const Object known = object.forwardee(header);
  return known ? known : copy(object, header, tracer);
}

[[gnu::noinline]] Object Evacuator::allocate_slowly(Stretch& buffer, Age age, Words words) {
  // With faults to inject, every copy asks for its own space, so that any of them can be refused.
  const bool injecting = faults_.fail_copy_at != 0 || faults_.fail_copy_every != 0;
  if (injecting) {
    const std::uint64_t request = requests_.fetch_add(1, kRelaxed) + 1;
    if (request == faults_.fail_copy_at) return {};
    if (faults_.fail_copy_every != 0 && request % faults_.fail_copy_every == 0) return {};
  }
  const bool alone = injecting || words > kBufferWords / 8;
  if (!alone) retire(buffer, age);
  const Stretch stretch = areas_[next_age(age)].carve(words, alone ? words : kBufferWords);
  if (!stretch) return {};
  copied_[age].fetch_add(stretch.size(), kRelaxed);
  if (!alone) buffer = {.begin = stretch.begin + words, .end = stretch.end};
  return {static_cast<Offset>(stretch.begin)};
}

// Forwards an object to itself, by the same swap, so it still has only one version.
[[gnu::noinline]] Object Evacuator::keep(Object object, Header header, Tracer& tracer) {
  scheduler_.step();
  bool won = false;
  const Object winner = object.forward_to(object, header, won);
  if (won) {
    regions_.of(object.offset).kept_objects.store(true, kRelaxed);
    scan(object, header, tracer.evacuating);
  }
  return winner;
}

// Returns how much it copied.
template <class Bits>
[[gnu::always_inline]] inline Words Evacuator::update(Slot<Bits> slot, Tracer& tracer,
                                                      Streak& streak) {
  Object target = slot.target();
  Words copied = 0;
  if ((target.state() & state::kCollectionSet) != 0) {
    streak.visit(target);
    const Header header = target.header();
    Object fresh = target.forwardee(header);
    if (!fresh) {
      fresh = copy(target, header, tracer);
      copied = header.words();
    }
    slot.heal(target, fresh);
    target = fresh;
  }
  // This flip emptied the remembered set, and the next young cycle needs the slot again. An eden
  // target was stored after the flip, and the store barrier has seen to it.
  if ((target.state() & (state::kYoung | state::kEden)) == state::kYoung &&
      regions_.contains(slot.address) && (slot.state() & state::kOld) != 0) {
    remembered_.remember(Work::of(slot), tracer);
  }
  return copied;
}

[[gnu::flatten]] void Evacuator::trace(Tracer& tracer) {
  Packet& stack = tracer.evacuating;
  Streak streak;
  for (std::ptrdiff_t budget = 2 * kBatchSize; budget > 0 && !stack.empty();) {
    const Work work = stack.back();
    stack.pop_back();
    Words effort = kChunkSize;
    if (work.kind() == Work::Kind::kReferenceSlot) [[likely]] {
      effort = update(work.slot<std::uint32_t>(), tracer, streak);
    } else if (work.kind() == Work::Kind::kTaggedSlot) {
      effort = update(work.slot<std::uint64_t>(), tracer, streak);
    } else if (work.kind() == Work::Kind::kElements) {
      visit_chunk(work, stack, [&](auto slot) { push_if_moving(slot, stack); });
    } else {
      walk(work.object(), tracer);
    }
    budget -= static_cast<std::ptrdiff_t>(1 + (effort / 8));
    scheduler_.step();
  }
}

// Scans the next few objects of a source region. In one that was marked, dead objects may point
// to memory freed long ago, so only the bitmap's are visited.
[[gnu::noinline, gnu::flatten]] void Evacuator::walk(Object from, Tracer& tracer) {
  const Region& region = regions_.of(from.offset);
  const Offset end = region.top_at_flip;
  // All are found before any is read, so that their cache misses overlap.
  std::array<Object, 2 * kChunkSize> objects;
  std::size_t count = 0;
  Offset at = region.marked ? bitmap_.next_marked(from.offset, end) : from.offset;
  while (at < end && count < objects.size()) {
    const Object object = objects[count++] = {at};
    __builtin_prefetch(address_of(region.marked ? at : at + kLookAhead));
    at = region.marked ? bitmap_.next_marked(at + 1, end) : at + object.header().words();
  }
  if (at < end) tracer.evacuating.push_back(Work::of(Object{at}));
  __builtin_prefetch(address_of(at));
  for (const Object object : std::span{objects}.first(count)) {
    scan(object, object.header(), tracer.evacuating);
  }
}

// Remembered slots lie all over the heap, and so do their targets.
void Evacuator::prefetch(const Packet& packet) {
  auto slots = packet | std::views::reverse | std::views::filter([](Work work) {
                 return work.kind() == Work::Kind::kReferenceSlot;
               });
  for (const Work work : slots) __builtin_prefetch(work.slot<std::uint32_t>().address, 1);
  for (const Work work : slots)
    __builtin_prefetch(work.slot<std::uint32_t>().target().address(), 1);
}

[[gnu::noinline]] void Evacuator::retire(Stretch& buffer, Age age) {
  if (!buffer) return;
  copied_[age].fetch_sub(buffer.size(), kRelaxed);
  areas_[next_age(age)].give_back(std::exchange(buffer, {}));
}

void Evacuator::retire_buffers(Tracer& tracer) {
  for (Age age = 0; age <= kOldAge; ++age) retire(tracer.copy_buffers[age], age);
}

Survival Evacuator::finish() {
  Survival survival;
  for (Age age = 0; age <= kOldAge; ++age) {
    survival.survived[age] = bytes_in(copied_[age].exchange(0, kRelaxed));
    survival.copied += survival.survived[age];
    if (age != kOldAge && next_age(age) == kOldAge) survival.promoted += survival.survived[age];
    if (age != kOldAge) areas_[age].retire(age);
  }
  RegionList emptied;
  emptied.reserve(prefetched(collection_set_).size());
  for (Region* region : collection_set_) {
    const Bytes size = bytes_in(region->used_end() - region->begin);
    survival.collected[region->age] += size;
    if (!region->kept_objects.load(kRelaxed)) {
      emptied.push_back(region);
      continue;
    }
    region->kept_objects.store(false, kRelaxed);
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

// What was not kept is a husk or dead, and its references are no longer updated.
void Evacuator::repair(const Region& region) {
  for_each_object(region, [](Object object) {
    const Header header = object.header();
    if (header.kept()) {
      object.flip_header_bits(Header::kKept);
    } else {
      fill(object.offset, object.offset + object.words());
    }
  });
}

}  // namespace heapling::core
