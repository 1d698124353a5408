#include "heapling/gc/spine.h"

#include <algorithm>
#include <utility>

#include "heapling/heuristics/sparse_type.h"

namespace heapling::core {

void Spine::choose_type(Stretch recent) {
  if (!recent || std::exchange(looked_, true)) return;
  std::map<TypeId, TypeCount> linked;
  Words at = recent.begin;
  while (at < std::min(recent.end, recent.begin + words_in(16_KiB))) {
    const Header header = Object{static_cast<Offset>(at)}.header();
    at += header.words();
    if (type_of(header.type()).fast_path == nullptr) continue;
    TypeCount& count = linked[header.type()];
    count = {.objects = count.objects + 1, .size = bytes_in(header.words())};
  }
  if (const std::optional<SparseType> sparse = sparse_type(linked, bytes_in(at - recent.begin))) {
    type_ = sparse->type;
    type_of(type_).fast_path->close();
  }
}

Object Spine::allocate(Words words, Area& area) {
  if (buffer_.size() < words) buffer_ = area.carve(words, std::max(words, words_in(4_KiB)));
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
