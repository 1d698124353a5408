// bulk.cpp: operations on many elements of an array at once.
//
// Invariant "bounded steps" (gc/concurrent/work.h): at most a chunk is done between two polls.
#include <algorithm>
#include <cstring>

#include "heapling/runtime/mutator.h"

namespace heapling {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{32} << 10U;

template <class Bits>
void copy_slots(Bits* from, Bits* to, std::size_t count) {
  using Slot = core::Slot<Bits>;
  const auto each = [&](auto copy) {
    if (to > from) {
      for (std::size_t i = count; i-- > 0;) copy(Slot{from + i}, Slot{to + i});
    } else {
      for (std::size_t i = 0; i < count; ++i) copy(Slot{from + i}, Slot{to + i});
    }
  };
  // States change only in pauses, so the barriers' first tests hold for the whole chunk.
  if (core::loads_need_barrier() || core::stores_need_barrier(Slot{to})) {
    each([](Slot in, Slot out) { core::store(out, core::load(in)); });
  } else {
    each([](Slot in, Slot out) { out.store(in.load()); });
  }
}

void copy_chunk(core::Object source, std::size_t from, core::Object target, std::size_t to,
                std::size_t bytes) {
  std::byte* in = source.payload() + from;
  std::byte* out = target.payload() + to;
  const core::Shape shape = source.header().shape();
  if (shape == core::Shape::kReferences) {
    copy_slots(reinterpret_cast<std::uint32_t*>(in), reinterpret_cast<std::uint32_t*>(out),
               bytes / 4);
  } else if (shape == core::Shape::kValues) {
    copy_slots(reinterpret_cast<std::uint64_t*>(in), reinterpret_cast<std::uint64_t*>(out),
               bytes / 8);
  } else {
    std::memmove(out, in, bytes);
  }
}

}  // namespace

void Mutator::Elements::check() const {
  const std::uint64_t bytes = array ? array.payload_size() : 0;
  // Each factor is below 2^32 when they are multiplied.
  if (first > bytes || count > bytes || first * size > bytes ||
      count * size > bytes - (first * size)) {
    core::fail_index(std::max(first, bytes / size), bytes / size);
  }
}

void Mutator::for_each_chunk(const Elements& range, bool backwards,
                             const std::function<void(std::size_t, std::size_t)>& visit) {
  range.check();
  const std::size_t chunk = std::max<std::size_t>(1, kChunkBytes / range.size);
  for (std::size_t done = 0; done < range.count; done += chunk) {
    const std::size_t count = std::min(chunk, range.count - done);
    visit(backwards ? range.count - done - count : done, count);
    poll();
  }
  state_.begin_stretch();
}

void Mutator::copy_elements(const Elements& from, const Elements& to) {
  from.check();
  to.check();
  const std::size_t size = from.size;
  if (from.count * size <= kChunkBytes) {
    if (from.count != 0)
      copy_chunk(from.array, from.first * size, to.array, to.first * size, from.count * size);
    return poll();
  }
  const Root<Any> source{*this, Ref<Any>{from.array}};
  const Root<Any> target{*this, Ref<Any>{to.array}};
  for_each_chunk(to, to.first > from.first, [&](std::size_t done, std::size_t count) {
    copy_chunk(source.object(), (from.first + done) * size, target.object(),
               (to.first + done) * size, count * size);
  });
}

}  // namespace heapling
