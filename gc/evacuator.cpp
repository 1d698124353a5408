#include "heapling/gc/evacuator.h"

#include <ranges>

#include "heapling/gc/drafts.h"

namespace heapling::core {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr Words kBufferWords = words_in(16_KiB);

}  // namespace

Evacuator::Evacuator(const Settings& settings, Regions& regions, MarkBitmap& bitmap,
                     RememberedSet& remembered, Scheduler& scheduler, History* history)
    : faults_(settings.faults),
      regions_(regions),
      bitmap_(bitmap),
      remembered_(remembered),
      scheduler_(scheduler),
      history_(history) {
  for (Age age = 0; age < kAges; ++age) {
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

[[gnu::noinline]] Object Evacuator::copy(Object first, Header header, std::size_t most,
                                         Tracer& tracer, std::ptrdiff_t& budget) {
  if (refused_on_purpose()) return keep(first, header, tracer);
  const Region& region = regions_.of(first.offset);
  Stretch& buffer = tracer.copy_buffers[region.age];
  Object mine{static_cast<Offset>(buffer.begin)};
  if (buffer.size() >= header.words()) [[likely]] {
    buffer.begin += header.words();
  } else {
    mine = region.humongous() ? Object{} : allocate_slowly(buffer, region.age, header.words());
    if (!mine) return keep(first, header, tracer);
  }
  const Words room = buffer.size();
  Drafts drafts{tracer.evacuating};
  drafts.write(first, header, mine, most, buffer);
  budget -= static_cast<std::ptrdiff_t>(header.words() + room - buffer.size()) / 4;
  const Object winner = drafts.publish(
      [&](Header next) { scheduler_.step(cost::kByteCopied, bytes_in(next.words())); },
      [&](Object from, Object to) {
        if (history_ != nullptr) [[unlikely]]
          history_->moved(from, to);
      });
  if (drafts.lost() != 0) [[unlikely]] {
    copied_[region.age].fetch_sub(drafts.lost(), kRelaxed);
    // The first may be large, and have a stretch of its own.
    if (winner != mine)
      areas_[next_age(region.age)].give_back({mine.offset, mine.offset + header.words()});
  }
  return winner;
}

bool Evacuator::refused_on_purpose() {
  if (faults_.fail_copy_at == 0 && faults_.fail_copy_every == 0) [[likely]]
    return false;
  const std::uint64_t request = requests_.fetch_add(1, kRelaxed) + 1;
  return request == faults_.fail_copy_at ||
         (faults_.fail_copy_every != 0 && request % faults_.fail_copy_every == 0);
}

Object Evacuator::forward(Object object, Tracer& tracer, std::size_t most) {
  const Header header = object.header();
  std::ptrdiff_t budget = 0;
  return header.reached() ? object.forwardee(header) : copy(object, header, most, tracer, budget);
}

[[gnu::noinline]] Object Evacuator::allocate_slowly(Stretch& buffer, Age age, Words words) {
  const bool alone = words > kBufferWords / 8;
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
    push_slots(object, tracer.evacuating);
    if (history_ != nullptr) history_->kept(object);
  }
  return winner;
}

template <class Bits>
[[gnu::always_inline]] inline void Evacuator::update(Slot<Bits> slot, Tracer& tracer,
                                                     std::ptrdiff_t& budget) {
  Object target = slot.target();
  if ((target.state() & state::kCollectionSet) != 0) {
    const Header header = target.header();
    const Object fresh = header.reached()
                             ? target.forwardee(header)
                             : copy(target, header, Drafts::kMostObjects, tracer, budget);
    slot.heal(target, fresh);
    target = fresh;
  }
  // This flip emptied the remembered set, and the next young cycle needs the slot again. An eden
  // target was stored after the flip, and the store barrier has seen to it.
  if ((target.state() & (state::kYoung | state::kEden)) == state::kYoung &&
      regions_.contains(slot.address) && (slot.state() & state::kOld) != 0) {
    remembered_.remember(Work::of(slot), tracer);
  }
}

void Evacuator::trace(Tracer& tracer) {
  std::ptrdiff_t budget = 3 * kBatchSize;
  const auto start = [&](Work work) {
    scheduler_.step();
    if (work.is_slot()) {
      work.visit_slot([](auto slot) { __builtin_prefetch(slot.target().address(), 1); });
      return true;
    }
    if (work.kind() == Work::Kind::kElements) {
      visit_chunk(work, tracer.evacuating,
                  [&](auto slot) { push_if_moving(slot, tracer.evacuating); });
    } else {
      walk(work.object(), tracer);
    }
    budget -= kChunkSize / 2;
    return false;
  };
  const auto look = [](Work work) {
    work.visit_slot([](auto slot) {
      const Object target = slot.target();
      if ((target.state() & state::kCollectionSet) != 0)
        prefetch_neighbours(target, 5 * kLineWords);
    });
  };
  const auto finish = [&](Work work) {
    work.visit_slot([&](auto slot) { update(slot, tracer, budget); });
  };
  trace_in_stages(tracer.evacuating, budget, start, look, finish);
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
    push_slots(object, tracer.evacuating);
  }
}

// Remembered slots lie all over the heap.
void Evacuator::prefetch(const Packet& packet) {
  for (const Work work : packet | std::views::reverse) {
    __builtin_prefetch(work.slot<std::uint32_t>().address, 1);
  }
}

[[gnu::noinline]] void Evacuator::retire(Stretch& buffer, Age age) {
  if (!buffer) return;
  copied_[age].fetch_sub(buffer.size(), kRelaxed);
  areas_[next_age(age)].give_back(std::exchange(buffer, {}));
}

void Evacuator::retire_buffers(Tracer& tracer) {
  for (Age age = 0; age < kAges; ++age) retire(tracer.copy_buffers[age], age);
}

Survival Evacuator::finish() {
  Survival survival;
  for (Age age = 0; age < kAges; ++age) {
    survival.survived[age] = bytes_in(copied_[age].exchange(0, kRelaxed));
    survival.copied += survival.survived[age];
    if (age < kOldAge && next_age(age) == kOldAge) survival.promoted += survival.survived[age];
    if (age < kOldAge) areas_[age].retire(age);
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
