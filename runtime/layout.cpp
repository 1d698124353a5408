#include "heapling/runtime/layout.h"

#include <boost/core/demangle.hpp>

namespace heapling::core {

// "heapling::Array<heapling::Field<Node> >" reads "Node[]".
std::string readable_name(const std::type_info& type) {
  std::string name = boost::core::demangle(type.name());
  for (const std::string_view noise : {"(anonymous namespace)::", "heapling::", "std::"}) {
    for (std::size_t at = 0; (at = name.find(noise, at)) != std::string::npos;) {
      name.erase(at, noise.size());
    }
  }
  std::string brackets;
  for (bool array = false; (array = name.starts_with("Array<")) || name.starts_with("Field<");) {
    const std::size_t first = name.find('<') + 1;
    name = name.substr(first, name.find_last_not_of(' ', name.size() - 2) + 1 - first);
    if (array) brackets += "[]";
  }
  return name + brackets;
}

// GCC writes "[with auto kMember = &Node::left; ...]" and Clang "[kMember = &Node::left]".
std::string member_name(std::string_view signature) {
  signature.remove_prefix(signature.find("kMember = "));
  signature = signature.substr(0, std::min(signature.find(';'), signature.rfind(']')));
  return std::string{signature.substr(signature.rfind(':') + 1)};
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

}  // namespace heapling::core
