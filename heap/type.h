// type.h: what the heap knows of a type: its name, and where its references are.
//
// A descriptor is complete before its id is handed out, and is never changed or freed. So the
// collector reads it without a lock. Types are process-wide because a C++ type has one header for
// every heap.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "heapling/heap/slot.h"

namespace heapling::core {

struct FieldDescriptor {
  std::uint32_t offset = 0;  // in bytes, within the payload
  bool tagged = false;

  bool operator==(const FieldDescriptor&) const = default;
};

struct TypeDescriptor {
  std::vector<FieldDescriptor> fields{};
  std::vector<std::string> field_names{};  // or those of an array's first elements
  std::string name{};
  TypeId layout = 0;  // the C++ type's own id, if this is another name for it
  bool links_to_itself = false;
};

constexpr std::size_t kMaxTypes = 1U << 16U;

// An id reaches other threads only inside a header, so pairing "reference" covers its entry.
// Inline, as the ids that templates keep are: plug-ins then share both, or neither.
inline constinit std::array<const TypeDescriptor*, kMaxTypes> type_table{};
inline constinit TypeId types_registered = 0;
inline constinit std::mutex registering;

inline const TypeDescriptor& type_of(TypeId id) { return *type_table[id]; }

// Ids run from 1 to below this.
inline TypeId type_count() {
  const std::scoped_lock guard{registering};
  return types_registered;
}

// Visits elements [from, to) of an array of references or of tagged values, last first.
template <class Visitor>
[[gnu::always_inline]] inline void for_each_element(Object array, Shape shape, std::size_t from,
                                                    std::size_t to, Visitor&& visit) {
  if (shape == Shape::kReferences) {
    auto* slots = reinterpret_cast<std::uint32_t*>(array.payload());
    for (std::size_t i = to; i-- > from;) visit(ReferenceSlot{slots + i});
  } else {
    auto* slots = reinterpret_cast<std::uint64_t*>(array.payload());
    for (std::size_t i = to; i-- > from;) visit(TaggedSlot{slots + i});
  }
}

// How many slots an array of references or of tagged values has.
constexpr std::size_t element_count(Header header) {
  return header.payload() / (header.shape() == Shape::kReferences ? 4 : 8);
}

// From the last field to the first, so that a stack gives them back in their order.
template <class Visitor>
[[gnu::always_inline]] inline void for_each_field(Object object, Header header, Visitor&& visit) {
  std::byte* payload = object.payload();
  if (const unsigned map = header.slot_map(); map != 0) [[likely]] {
    // By tests, which the processor predicts, so that reading a slot need not wait for the header.
    const auto visit_if_mapped = [&](unsigned slot) __attribute__((always_inline)) {
      if ((map >> slot & 1U) != 0) {
        visit(ReferenceSlot{reinterpret_cast<std::uint32_t*>(payload) + slot});
      }
    };
    if (map >> 2U != 0) {
      for (unsigned slot = std::bit_width(map); slot-- > 2;) visit_if_mapped(slot);
    }
    visit_if_mapped(1);
    visit_if_mapped(0);
    return;
  }
  const std::vector<FieldDescriptor>& fields = type_of(header.type()).fields;
  for (auto field = fields.rbegin(); field != fields.rend(); ++field) {
    if (field->tagged) {
      visit(TaggedSlot{reinterpret_cast<std::uint64_t*>(payload + field->offset)});
    } else {
      visit(ReferenceSlot{reinterpret_cast<std::uint32_t*>(payload + field->offset)});
    }
  }
}

// Visits every slot at once, which only a pause of unbounded length may do.
template <class Visitor>
void for_each_slot(Object object, Visitor&& visit) {
  const Header header = object.header();
  if (header.shape() == Shape::kFields) {
    for_each_field(object, header, visit);
  } else if (header.shape() != Shape::kPlain) {
    for_each_element(object, header.shape(), 0, element_count(header), visit);
  }
}

}  // namespace heapling::core
