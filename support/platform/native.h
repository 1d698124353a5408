// native.h: memory for the runtime's own buffers and tables.
//
// It comes from mimalloc by name, so the host's malloc is neither replaced nor made to carry
// buffers that one thread fills and another frees. If the system refuses more, as under `ulimit
// -v`, it comes from a reserve, so that the cycle under way can go on.
#pragma once

#include <atomic>
#include <cstddef>
#include <vector>

namespace heapling::core {

constexpr std::size_t kNativeReserve = std::size_t{8} << 20U;

// For tests: behave as if the system had no more. It publishes nothing, so relaxed.
inline std::atomic<bool> refuse_native_memory{false};

// Throws std::bad_alloc once the reserve is spent too.
void* native_allocate(std::size_t bytes);
void native_free(void* memory, std::size_t bytes) noexcept;
// Returns to the system what this thread has allocated and others have freed.
void native_collect();

// Now and then mimalloc tidies up or calls the kernel, which takes longer than a pause should. So
// while a NativeInPause lives, small requests get blocks that are resident already. The collector's
// threads call prepare_native_memory() as they start, so that their first pause is short too.
void prepare_native_memory();
struct NativeInPause {
  NativeInPause();
  NativeInPause(const NativeInPause&) = delete;
  NativeInPause& operator=(const NativeInPause&) = delete;
  ~NativeInPause();
};

template <class T>
struct NativeAllocator {
  using value_type = T;

  NativeAllocator() = default;
  template <class U>
  NativeAllocator(const NativeAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(native_allocate(sizeof(T[1]) * count)); }
  void deallocate(T* memory, std::size_t count) {
    native_free(static_cast<void*>(memory), sizeof(T[1]) * count);
  }
  bool operator==(const NativeAllocator&) const = default;
};

template <class T>
using NativeVector = std::vector<T, NativeAllocator<T>>;

}  // namespace heapling::core
