// type_registry.h: gives each type its id, and its entry in the table of heap/type.h.
#pragma once

#include <string>
#include <vector>

#include "heapling/heap/type.h"

namespace heapling::core {

// Throws std::length_error beyond kMaxTypes.
TypeId register_type(TypeDescriptor descriptor);
// The id under which objects laid out as `layout` go by `name`. Equal calls give equal ids.
TypeId register_alias(TypeId layout, const std::string& name,
                      const std::vector<std::string>& element_names);

}  // namespace heapling::core
