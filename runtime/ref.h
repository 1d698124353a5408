// ref.h: a reference in a local variable, and a value that may be one.
//
// Invariant "fresh references" (checks.h): the collector does not know of a Ref, so it is good only
// until the next safepoint. So is any pointer or C++ reference into an object, `this` included.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <new>

#include "heapling/runtime/checks.h"
#include "heapling/runtime/layout.h"

namespace heapling {

// Ref<Any> and Field<Any> hold an object of any type.
struct Any;
template <class T>
class Ref;

// A Ref, Root or Field.
template <class H>
concept Holder = requires { typename H::Target; };
template <class H, class T>
concept HolderOf = Holder<H> && (std::same_as<typename H::Target, T> || std::same_as<T, Any>);

namespace core {

// Makes `Self` act as a pointer to T, given its object().
template <class Self, class T>
class Pointer {
 public:
  using Target = T;

  explicit operator bool() const { return static_cast<bool>(target()); }
  T* operator->() const {
    const Object object = target();
    if (kChecked && !object) fail_check("a null reference was followed");
    Stamp::now();  // which only a running mutator may ask
    return reinterpret_cast<T*>(object.payload());
  }
  T& operator*() const { return *operator->(); }
  auto& operator[](std::size_t index) const
    requires kIsArray<T>
  {
    return (**this)[index];
  }

  // Whether it is an object made as a U.
  template <class U>
  bool is() const {
    const Object object = target();
    return object && type_of(object.header().type()).layout == header_of<U>().type();
  }
  // It must be a U, or null.
  template <class U>
  Ref<U> as() const {
    if (kChecked && *this && !is<U>()) fail_check("as<T>() was given an object of another type");
    return Ref<U>{target()};
  }
  // The id() of the Type that it was made as; 0 for null. One load, so fit for an inline cache.
  std::uint32_t type_id() const {
    const Object object = target();
    return object ? object.header().type() : 0;
  }
  // Of its header, for the locator.
  const void* address() const { return target().address(); }
  const std::string& type_name() const { return type_of(target().header().type()).name; }

  bool operator==(std::nullptr_t) const { return !target(); }

 private:
  Object target() const { return static_cast<const Self&>(*this).object(); }
};

}  // namespace core

template <class T>
class Ref : public core::Pointer<Ref<T>, T> {
 public:
  Ref() = default;
  Ref(std::nullptr_t) {}
  template <HolderOf<T> H>
  Ref(const H& holder) : Ref(holder.object()) {}

  // For the runtime.
  explicit Ref(core::Object object) : object_(object) {
    if (object) stamp_ = core::Stamp::now();
  }
  core::Object object() const {
    if (object_) stamp_.check();
    return object_;
  }

 private:
  core::Object object_;
  [[no_unique_address]] core::Stamp stamp_;
};

// Identity.
template <Holder A, Holder B>
bool operator==(const A& one, const B& other) {
  return one.object() == other.object();
}

template <Holder H>
Ref(const H&) -> Ref<typename H::Target>;

// 64 bits that are a reference or an immediate, for a dynamic language. Any pattern can be an
// immediate except those whose upper half is 0xFFFC0000: so any double that arithmetic produces,
// and any integer within 2^49 of zero. The default is the immediate 0.
class Value {
 public:
  Value() = default;
  template <Holder H>
  Value(const H& holder) : Value(core::TaggedSlot::encode(holder.object())) {}

  // Throws UsageError for a pattern that is reserved for references.
  static Value immediate(std::uint64_t bits) {
    if (bits >> 32U == core::kReferenceTag) core::fail_check("those bits are not an immediate");
    return Value{bits};
  }
  static Value integer(std::int64_t value) { return immediate(static_cast<std::uint64_t>(value)); }
  static Value number(double value) { return immediate(std::bit_cast<std::uint64_t>(value)); }

  bool is_reference() const { return bits_ >> 32U == core::kReferenceTag; }
  // Null for an immediate.
  Ref<Any> reference() const { return Ref<Any>{core::TaggedSlot::decode(bits())}; }
  std::int64_t as_integer() const { return static_cast<std::int64_t>(bits_); }
  double as_number() const { return std::bit_cast<double>(bits_); }
  std::uint64_t bits() const {
    if (core::TaggedSlot::decode(bits_)) stamp_.check();
    return bits_;
  }
  bool operator==(const Value& other) const { return bits() == other.bits(); }

  // For the runtime.
  explicit Value(std::uint64_t bits) : bits_(bits) {
    if (core::TaggedSlot::decode(bits)) stamp_ = core::Stamp::now();
  }

 private:
  std::uint64_t bits_ = 0;
  [[no_unique_address]] core::Stamp stamp_;
};

}  // namespace heapling
