// layout.h: from a C++ type to its descriptor and its header.
//
// The collector knows of exactly the Fields that `fields` lists.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include "heapling/runtime/checks.h"
#include "heapling/runtime/type_registry.h"

namespace heapling {

template <class T>
class Field;
template <class T>
class Array;
class Value;

// Lists a type's Field members, and members that are arrays of Field:
//   static constexpr auto fields = heapling::fields(&Node::left, &Node::right);
template <class... Members>
constexpr std::tuple<Members...> fields(Members... members) {
  return {members...};
}

namespace core {

// Bigger objects skip the allocation fast path, whose arithmetic therefore cannot overflow.
constexpr std::size_t kLargestFast = std::size_t{16} << 10U;

template <class T>
constexpr Shape kElementShape = Shape::kPlain;
template <class T>
constexpr Shape kElementShape<Field<T>> =
    std::is_same_v<T, Value> ? Shape::kValues : Shape::kReferences;

template <class T>
constexpr bool kIsArray = false;
template <class T>
constexpr bool kIsArray<Array<T>> = true;

std::string readable_name(const std::type_info& type);
std::string member_name(std::string_view signature);
// 0 for a type whose fields a header's map cannot describe.
unsigned slot_map_of(const TypeDescriptor& type);

// The compiler spells the member out in this function's name.
template <auto kMember>
std::string_view signature_with() {
  return __PRETTY_FUNCTION__;
}

// What make<T>() reads. Until T is registered it claims a size that no TLAB has. So those
// allocations take the slow path, and the fast one needs no test for that.
struct FastPath {
  // Pairing "layout": header_of() releases the descriptor to make()'s loads of both.
  std::atomic<Words> words{Words{1} << 32U};
  std::atomic<std::uint64_t> header{0};
};

template <class T>
inline constinit FastPath fast_path;

// Whether T has a Field<T>, as the nodes of a list or a tree do.
template <class T>
constexpr bool kLinksToItself = false;
template <class T>
  requires requires { T::fields; }
constexpr bool kLinksToItself<T> = std::apply(
    [](auto... member) { return (std::is_same_v<decltype(member), Field<T> T::*> || ...); },
    T::fields);

template <class T, class Member>
void describe_member(TypeDescriptor& type, const T* object, const Member& member,
                     const std::string& name) {
  if constexpr (kElementShape<Member> != Shape::kPlain) {
    const auto offset =
        reinterpret_cast<const std::byte*>(&member) - reinterpret_cast<const std::byte*>(object);
    type.fields.push_back({.offset = static_cast<std::uint32_t>(offset),
                           .tagged = kElementShape<Member> == Shape::kValues});
    type.field_names.push_back(name);
  } else {
    static_assert(requires { std::size(member); }, "`fields` takes Fields and arrays of Fields");
    for (std::size_t i = 0; i < std::size(member); ++i) {
      describe_member(type, object, member[i], name + "[" + std::to_string(i) + "]");
    }
  }
}

template <class T>
Header register_layout() {
  TypeDescriptor type{.name = readable_name(typeid(T)), .links_to_itself = kLinksToItself<T>};
  if constexpr (kIsArray<T>) {
    return Header::of(register_type(std::move(type)), kElementShape<typename T::value_type>, 0);
  } else {
    if constexpr (requires { T::fields; }) {
      // Only its members' addresses are taken.
      const auto storage = std::make_unique_for_overwrite<std::byte[]>(sizeof(T));
      const T* object = reinterpret_cast<const T*>(storage.get());
      [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
        (describe_member(type, object, object->*std::get<kIndex>(T::fields),
                         member_name(signature_with<std::get<kIndex>(T::fields)>())),
         ...);
      }(std::make_index_sequence<std::tuple_size_v<decltype(T::fields)>>{});
    }
    const Shape shape = type.fields.empty() ? Shape::kPlain : Shape::kFields;
    const std::size_t payload = (sizeof(T) + kWordSize - 1) / kWordSize * kWordSize;
    const unsigned map = slot_map_of(type);
    return Header::of(register_type(std::move(type)), shape, std::is_empty_v<T> ? 0 : payload, map);
  }
}

template <class T>
Header header_of() {
  static const Header kHeader = [] {
    const Header header = register_layout<T>();
    fast_path<T>.header.store(header.bits, std::memory_order_release);
    fast_path<T>.words.store(header.words(), std::memory_order_release);
    return header;
  }();
  return kHeader;
}

}  // namespace core

// T's layout under a name chosen at run time, such as a class of the language being interpreted.
// Profiles and snapshots show that name.
template <class T>
class Type {
 public:
  explicit Type(const std::string& name) : header_(alias(name, {})) {}
  // For a record whose layout is chosen at run time: an array whose first elements have names.
  Type(const std::string& name, const std::vector<std::string>& element_names)
    requires core::kIsArray<T>
      : header_(alias(name, element_names)) {}

  // The same, followed by `extra` bytes of plain data for T's constructor to fill: a multiple of 8,
  // and at most 16 KiB in all.
  Type extended(std::size_t extra) const
    requires(!core::kIsArray<T> && sizeof(T) <= core::kLargestFast)
  {
    if (extra % core::kWordSize != 0 || extra > core::kLargestFast - header_.payload()) {
      core::fail_check("a type is extended by whole words, to at most 16 KiB");
    }
    Type longer = *this;
    longer.header_.bits += std::uint64_t{extra} << 32U;
    return longer;
  }

  // Small, never 0, and the same for the same names.
  std::uint32_t id() const { return header_.type(); }

  // For the runtime.
  core::Header header() const { return header_; }

 private:
  static core::Header alias(const std::string& name, const std::vector<std::string>& elements) {
    const core::Header own = core::header_of<T>();
    return core::Header::of(core::register_alias(own.type(), name, elements), own.shape(),
                            own.payload(), own.slot_map());
  }

  core::Header header_;
};

}  // namespace heapling
