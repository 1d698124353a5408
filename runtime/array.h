// array.h: the three kinds of array: of references, of tagged values, and of plain data.
//
// An Array has no members. Its length is in the header, and its elements begin where it does, so it
// is reached only through a reference and never copied.
#pragma once

#include <cstddef>

#include "heapling/runtime/field.h"

namespace heapling {

template <class T>
class Array {
 public:
  using value_type = T;

  Array() = delete;
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;

  std::size_t size() const {
    return core::Object{core::offset_of(this) - 1}.payload_size() / sizeof(T);
  }

  // Only the checked build tests the index.
  T& operator[](std::size_t index) { return core::kChecked ? at(index) : data()[index]; }
  // Throws std::out_of_range.
  T& at(std::size_t index) {
    if (index >= size()) core::fail_index(index, size());
    return data()[index];
  }

  // Like any pointer into the heap, these die at the next safepoint.
  T* data() { return reinterpret_cast<T*>(this); }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
};

template <class T>
using RefArray = Array<Field<T>>;
using ValueArray = Array<Field<Value>>;
using ByteArray = Array<std::byte>;

}  // namespace heapling
