// sanitizers.h: which sanitizer the build has, so that other files need no #ifdef.
#pragma once

#include <cstddef>

#ifdef __has_feature
#define HEAPLING_HAS_FEATURE(name) __has_feature(name)
#else
#define HEAPLING_HAS_FEATURE(name) 0
#endif

// Declared here rather than included: the headers come only with each sanitizer's runtime.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
void __asan_poison_memory_region(const volatile void* begin, std::size_t size);
void __asan_unpoison_memory_region(const volatile void* begin, std::size_t size);
void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, std::size_t size);
void __sanitizer_finish_switch_fiber(void* fake_stack, const void** bottom, std::size_t* size);
void* __tsan_get_current_fiber();
void* __tsan_create_fiber(unsigned flags);
void __tsan_destroy_fiber(void* fiber);
void __tsan_switch_to_fiber(void* fiber, unsigned flags);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace heapling::core {

#if defined(__SANITIZE_ADDRESS__) || HEAPLING_HAS_FEATURE(address_sanitizer)
constexpr bool kAsan = true;
#else
constexpr bool kAsan = false;
#endif

#if defined(__SANITIZE_THREAD__) || HEAPLING_HAS_FEATURE(thread_sanitizer)
constexpr bool kTsan = true;
#else
constexpr bool kTsan = false;
#endif

// Tells ASan whether the program may touch these bytes.
inline void set_addressable(const void* begin, std::size_t size, bool addressable) {
  if constexpr (kAsan) {
    (addressable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(begin, size);
  }
}

}  // namespace heapling::core
