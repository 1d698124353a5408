#include "heapling/gc/concurrent/regulator/committer.h"

#include <algorithm>

namespace heapling::core {

bool Committer::holds(std::size_t index) const {
  return regions_.committed_.holds(address_of(regions_.begin_of(index)));
}

// With the lock: the index after so many of the lowest free regions.
std::size_t Committer::end_of_next(std::size_t count) const {
  std::size_t end = regions_.lowest_free_;
  for (; count != 0 && end < regions_.regions_.size(); ++end)
    count -= regions_.is_free(end) ? 1 : 0;
  return end;
}

std::span<std::byte> Committer::missing() {
  if (regions_.committed_.size() == regions_.size()) return {};
  const Bytes free = regions_.free();
  const Bytes taken = regions_.taken();
  const bool seen = free == free_when_seen_.load(kRelaxed) &&
                    taken - taken_when_seen_.load(kRelaxed) < regions_.size_of(1);
  if (seen) return {};

  const std::scoped_lock guard{regions_.lock_};
  const std::size_t end = end_of_next(regions_ahead());
  std::size_t first = regions_.lowest_free_;
  while (first < end && (!regions_.is_free(first) || holds(first))) ++first;
  std::size_t last = first;
  while (last < end && !holds(last)) ++last;
  if (first == end) {
    free_when_seen_.store(free, kRelaxed);
    taken_when_seen_.store(taken, kRelaxed);
  }
  return {address_of(regions_.begin_of(first)), address_of(regions_.begin_of(last))};
}

std::span<std::byte> Committer::missing_for(Words object) {
  const std::size_t count = regions_.regions_for(object);
  if (count < 2 || regions_.committed_.size() == regions_.size()) return {};
  const std::scoped_lock guard{regions_.lock_};
  const Region* first =
      regions_.free() < regions_.size_of(count) ? nullptr : regions_.find_free(count);
  if (first == nullptr) return {};
  const std::span memory{address_of(first->begin), regions_.size_of(count).count};
  return regions_.committed_.holds_all(memory) ? memory.first(0) : memory;
}

// It counts as committed only afterwards, or another mutator would run into the fault unblocked.
void Committer::commit(std::span<std::byte> memory) {
  if (memory.empty()) return;
  // Here, and not under the lock.
  regions_.committed_.await_discard();
  populate(memory);
  regions_.committed_.await_discard();
  const std::scoped_lock guard{regions_.lock_};
  regions_.committed_.commit(memory);
}

// A region is stamped when it is first seen free, which spares pauses from visiting it.
Bytes Committer::uncommit(Seconds time, Bytes most, bool at_rest) {
  Bytes size;
  for (std::size_t index = regions_.regions_.size(); index-- != 0 && size < most;) {
    if (!holds(index) || !regions_.is_free(index)) continue;
    std::unique_lock guard{regions_.lock_};
    Seconds& free_since = regions_.regions_[index].free_since;
    if (regions_.is_free(index)) free_since = std::min(free_since, scheduler_.now());
    if (free_since > time) continue;
    const Words kept = regions_.begin_of(end_of_next(at_rest ? 0 : regions_ahead()));
    const auto may_go = [&](const std::byte* place) {
      return words_to(place) >= kept && state_at(words_to(place)) == 0;
    };
    size += regions_.committed_.discard_around(address_of(regions_.begin_of(index)), may_go, guard);
  }
  if (size != Bytes{}) free_when_seen_.store(1_B, kRelaxed);  // which no number of regions is
  return size;
}

void Committer::restore_huge_pages() {
  if (!regions_.committed_.may_rejoin()) return;
  std::unique_lock guard{regions_.lock_};
  regions_.committed_.rejoin(guard);
}

// A region that is taken meanwhile is in no marking until the next.
void Committer::uncommit_marks(const Marker& marker) {
  constexpr Words kCovered = 8 * kLargestPage;  // by one page of marks
  const Words end = regions_.begin_of(regions_.reached().size());
  for (Words begin = regions_.begin_of(0); begin < end; begin += kCovered) {
    bool resident = false;
    for (Words at = begin; at < std::min(end, begin + kCovered); at += kGranuleWords) {
      resident = resident || regions_.committed_.holds(address_of(at));
    }
    if (resident) continue;
    for (const std::span all : {marker.marks().bytes(), marker.last_marks().bytes()}) {
      const std::span rest = all.subspan((begin - regions_.begin_of(0)) / 8);
      discard(rest.first(std::min(rest.size(), kLargestPage)));
    }
  }
}

}  // namespace heapling::core
