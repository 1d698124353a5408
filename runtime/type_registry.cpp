#include "heapling/runtime/type_registry.h"

#include <map>
#include <mutex>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace heapling::core {

namespace {

TypeId add_type(TypeDescriptor descriptor) {
  if (types_registered == kMaxTypes) {
    throw std::length_error("a process can have " + std::to_string(kMaxTypes - 1) +
                            " heap types, and " + descriptor.name + " would be one more");
  }
  if (descriptor.layout == 0) descriptor.layout = types_registered;
  type_table.at(types_registered) = new TypeDescriptor{std::move(descriptor)};
  return types_registered++;
}

}  // namespace

TypeId register_type(TypeDescriptor descriptor) {
  const std::scoped_lock guard{registering};
  if (types_registered == 0) add_type({.name = "(filler)"});
  return add_type(std::move(descriptor));
}

TypeId register_alias(TypeId layout, const std::string& name,
                      const std::vector<std::string>& element_names) {
  // Never destroyed, so that it outlives heaps that are static objects.
  static auto& aliases =
      *new std::map<std::tuple<TypeId, std::string, std::vector<std::string>>, TypeId>;
  const std::scoped_lock guard{registering};
  TypeId& id = aliases[{layout, name, element_names}];
  if (id == 0) {
    TypeDescriptor alias = type_of(layout);
    alias.name = name;
    if (!element_names.empty()) alias.field_names = element_names;
    id = add_type(std::move(alias));
  }
  return id;
}

}  // namespace heapling::core
