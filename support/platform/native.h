// native.h: memory for the runtime's own buffers and tables.
//
// It comes from mimalloc by name, so the host's malloc is neither replaced nor made to carry
// buffers that one thread fills and another frees.
#pragma once

#include <cstddef>
#include <vector>

namespace heapling::core {

void* native_allocate(std::size_t bytes);
void native_free(void* memory) noexcept;

template <class T>
struct NativeAllocator {
  using value_type = T;

  NativeAllocator() = default;
  template <class U>
  NativeAllocator(const NativeAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(native_allocate(sizeof(T[1]) * count)); }
  void deallocate(T* memory, std::size_t /*count*/) { native_free(static_cast<void*>(memory)); }
  bool operator==(const NativeAllocator&) const = default;
};

template <class T>
using NativeVector = std::vector<T, NativeAllocator<T>>;

}  // namespace heapling::core
