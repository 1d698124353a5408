// field.h: a reference inside a heap object.
//
// Every read and write of a slot goes through here, and so through the barriers. Only constructors
// skip the store barrier. A new object overwrites nothing, and each collector allows for what it
// holds: by scanning new objects, or by making them old only while no object is young.
#pragma once

#include <cstdint>

#include "heapling/runtime/ref.h"
#include "heapling/threads/barriers.h"

namespace heapling {
namespace core {

// What the two kinds of field have in common.
template <class Bits>
class FieldSlot {
 public:
  FieldSlot(const FieldSlot&) = delete;  // a copy would be made without the load barrier
  FieldSlot& operator=(const FieldSlot&) = delete;

  // For the runtime.
  Slot<Bits> slot() const {
    if constexpr (kChecked) check_access(this);
    return {&bits_};
  }

 protected:
  explicit FieldSlot(Bits bits) : bits_(bits) {
    if constexpr (kChecked) check_declared(this);
  }
  ~FieldSlot() = default;

 private:
  mutable Bits bits_;  // reading heals it
};

}  // namespace core

template <class T>
class Field : public core::Pointer<Field<T>, T>, public core::FieldSlot<std::uint32_t> {
 public:
  Field() : FieldSlot(0) {}
  Field(std::nullptr_t) : FieldSlot(0) {}
  template <HolderOf<T> H>
  Field(const H& initial) : FieldSlot(initial.object().offset) {}
  Field(const Field&) = delete;

  // Each gives back what it stored, so that `a = b = x` reads neither.
  template <HolderOf<T> H>
  Ref<T> operator=(const H& holder) {
    const core::Object stored = holder.object();
    core::store(slot(), stored.offset);
    return Ref<T>{stored};
  }
  Ref<T> operator=(const Field& other) { return *this = other.get(); }
  Ref<T> operator=(std::nullptr_t) { return *this = Ref<T>{}; }

  Ref<T> get() const { return *this; }
  bool compare_and_set(Ref<T> expected, Ref<T> desired) {
    return core::compare_and_set(slot(), expected.object().offset, desired.object().offset);
  }

  // For the runtime.
  core::Object object() const { return {core::load(slot())}; }
};

// A tagged slot.
template <>
class Field<Value> : public core::FieldSlot<std::uint64_t> {
 public:
  Field() : FieldSlot(0) {}
  Field(Value initial) : FieldSlot(initial.bits()) {}
  template <Holder H>
  Field(const H& initial) : Field(Value{initial}) {}
  Field(const Field&) = delete;

  Value operator=(Value value) {
    core::store(slot(), value.bits());
    return value;
  }
  template <Holder H>
  Value operator=(const H& holder) {
    return *this = Value{holder};
  }
  Value operator=(const Field& other) { return *this = other.get(); }

  Value get() const { return Value{core::load(slot())}; }
  operator Value() const { return get(); }
  bool compare_and_set(Value expected, Value desired) {
    return core::compare_and_set(slot(), expected.bits(), desired.bits());
  }
};

}  // namespace heapling
