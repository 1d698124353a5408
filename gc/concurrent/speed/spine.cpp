#include "heapling/gc/concurrent/speed/spine.h"

#include <algorithm>
#include <utility>

#include "heapling/heuristics/sparse_type.h"

namespace heapling::core {

void Spine::choose_type(Range recent) {
  if (recent.size() < words_in(8_KiB) || std::exchange(looked_, true)) return;
  std::vector<TypeCount> linked;
  Words at = recent.begin;
  while (at < std::min(recent.end, recent.begin + words_in(16_KiB))) {
    const Header header = Object{static_cast<Offset>(at)}.header();
    at += header.words();
    const TypeDescriptor& type = type_of(header.type());
    if (!type.links_to_itself || type.fast_path == nullptr) continue;
    auto count = std::ranges::find(linked, header.type(), &TypeCount::type);
    if (count == linked.end())
      count = linked.insert(count, {header.type(), 0, bytes_in(header.words())});
    ++count->objects;
  }
  if (const std::optional<SparseType> sparse = sparse_type(linked, bytes_in(at - recent.begin))) {
    type_ = sparse->type;
    type_of(type_).fast_path->close();
  }
}

Object Spine::allocate(Words words, Bytes position, SharedBumpAllocator& from) {
  if (buffer_.size() < words) {
    // The program has moved on, and the type is no longer rare.
    if (position - std::exchange(position_at_refill_, position) <
        kSparseSpacing / 2 * std::exchange(objects_, 0)) {
      retire();
      looked_ = true;
      return {};
    }
    buffer_ = from.allocate(words, std::max(words, words_in(4_KiB)));
  }
  ++objects_;
  if (!buffer_) return {};
  const Object object{static_cast<Offset>(std::exchange(buffer_.begin, buffer_.begin + words))};
  fill(buffer_.begin, buffer_.end);
  return object;
}

void Spine::retire() {
  if (holds(type_)) type_of(type_).fast_path->open();
  *this = {};
}

}  // namespace heapling::core
