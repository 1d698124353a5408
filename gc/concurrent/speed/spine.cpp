#include "heapling/gc/concurrent/speed/spine.h"

#include <algorithm>
#include <utility>

namespace heapling::core {

// It counts the objects in each range that the thread has just filled, until it has seen enough.
void Spine::look(MutatorState& thread, const Settings& settings, Bytes capacity) {
  constexpr Words kEnough = words_in(16_KiB);
  // Single mode is left plain, and a small heap cannot spare the part-filled region.
  looked_ =
      !settings.spines || settings.mode == Mode::kSingle || capacity < settings.region_size * 128;
  const Range recent = thread.tlab.used();
  for (Words at = recent.begin; !looked_ && at < recent.end; looked_ = sampled_ >= kEnough) {
    const Header header = Object{static_cast<Offset>(at)}.header();
    at += header.words();
    sampled_ += header.words();
    if (!type_of(header.type()).links_to_itself) continue;
    auto count = std::ranges::find(linked_, header.type(), &TypeCount::type);
    if (count == linked_.end()) {
      count = linked_.insert(count, {header.type(), 0, bytes_in(header.words())});
    }
    ++count->objects;
  }
  if (!looked_) return;
  if (const std::optional<SparseType> sparse = sparse_type(linked_, bytes_in(sampled_))) {
    thread.type_apart = sparse->type;
  }
}

Object Spine::allocate(MutatorState& thread, Words words, Holes& holes, FreeLists& lists,
                       SharedBumpAllocator& fresh) {
  constexpr std::uint64_t kChecked = 128;
  const Bytes position = thread.tlab.position();
  if (++objects_ % kChecked == 0 &&
      position - std::exchange(position_at_check_, position) < kSparseSpacing / 2 * kChecked) {
    // The program has moved on, and the type is no longer rare.
    thread.type_apart = Header::kFiller;
    return {};
  }
  if (buffer_.size() < words) {
    buffer_ = holes.allocate(lists, fresh, words, std::max(words, words_in(4_KiB) / words * words));
  }
  if (!buffer_) return {};
  const Object object{static_cast<Offset>(std::exchange(buffer_.begin, buffer_.begin + words))};
  fill(buffer_.begin, buffer_.end);
  return object;
}

void Spine::retire(MutatorState& thread) {
  thread.type_apart = Header::kFiller;
  *this = {};
}

}  // namespace heapling::core
