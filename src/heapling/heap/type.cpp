#include "heapling/heap/type.h"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace heapling::core {

constinit std::array<const TypeDescriptor*, kMaxTypes> type_table{};

namespace {

struct Registry {
  std::mutex mutex;
  TypeId count = 0;
  std::map<std::tuple<TypeId, std::string, std::vector<std::string>>, TypeId> aliases;

  Registry() { add({.name = "(filler)"}); }

  TypeId add(TypeDescriptor descriptor) {
    if (count == kMaxTypes) {
      throw std::length_error("a process can have " + std::to_string(kMaxTypes - 1) +
                              " heap types, and " + descriptor.name + " would be one more");
    }
    if (descriptor.layout == 0) descriptor.layout = count;
    type_table.at(count) = new TypeDescriptor{std::move(descriptor)};
    return count++;
  }
};

Registry& registry() {
  static auto* const kRegistry = new Registry;  // outlives heaps that are static objects
  return *kRegistry;
}

}  // namespace

TypeId register_type(TypeDescriptor descriptor) {
  const std::scoped_lock guard{registry().mutex};
  return registry().add(std::move(descriptor));
}

TypeId register_alias(TypeId layout, const std::string& name,
                      const std::vector<std::string>& element_names) {
  const std::scoped_lock guard{registry().mutex};
  TypeId& id = registry().aliases[{layout, name, element_names}];
  if (id == 0) {
    TypeDescriptor alias = type_of(layout);
    alias.name = name;
    alias.fast_path = nullptr;
    if (!element_names.empty()) alias.field_names = element_names;
    id = registry().add(std::move(alias));
  }
  return id;
}

unsigned slot_map_of(const TypeDescriptor& type) {
  unsigned map = 0;
  for (const FieldDescriptor field : type.fields) {
    const std::size_t slot = field.offset / sizeof(Offset);
    if (field.tagged || slot >= Header::kMappedSlots) return 0;
    map |= 1U << slot;
  }
  return map;
}

TypeId type_count() {
  const std::scoped_lock guard{registry().mutex};
  return registry().count;
}

std::string slot_name(Header header, std::size_t payload_offset) {
  const TypeDescriptor& type = type_of(header.type());
  for (std::size_t i = 0; i < type.fields.size(); ++i) {
    if (type.fields[i].offset == payload_offset) return fmt::format(".{}", type.field_names[i]);
  }
  const std::size_t index = element_count(Header::of(0, header.shape(), payload_offset));
  if (index < type.field_names.size()) return fmt::format(".{}", type.field_names[index]);
  return fmt::format("[{}]", index);
}

}  // namespace heapling::core
