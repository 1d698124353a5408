// memory.h: where the ports get their memory: Boehm's collector, or mimalloc and explicit frees.
#pragma once

#include <cstddef>
#include <new>

#ifdef PEER_BOEHM

#define GC_THREADS
#include <gc/gc.h>

constexpr bool kFreesByHand = false;

inline void start_heap(std::size_t limit) {
  GC_set_all_interior_pointers(0);
  GC_INIT();
  GC_allow_register_threads();
  GC_set_oom_fn([](std::size_t) -> void* { throw std::bad_alloc{}; });
  if (limit == 0) return;
  GC_expand_hp(limit - GC_get_heap_size());
  GC_set_max_heap_size(limit);
  GC_set_max_retries(2);
}

inline void attach_thread() {
  GC_stack_base base{};
  GC_get_stack_base(&base);
  GC_register_my_thread(&base);
}

inline void detach_thread() { GC_unregister_my_thread(); }
inline void* allocate_object(std::size_t size) { return GC_MALLOC(size); }
inline void* allocate_data(std::size_t size) { return GC_MALLOC_ATOMIC(size); }
inline void release(void* /*memory*/) {}

#else

#include <mimalloc.h>

constexpr bool kFreesByHand = true;

inline void start_heap(std::size_t /*limit*/) {}
inline void attach_thread() {}
inline void detach_thread() {}
inline void* allocate_object(std::size_t size) { return mi_malloc(size); }
inline void* allocate_data(std::size_t size) { return mi_malloc(size); }
inline void release(void* memory) { mi_free(memory); }

#endif
