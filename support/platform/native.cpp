#include "heapling/support/platform/native.h"

#include <new>

#ifdef HEAPLING_MIMALLOC
#include <mimalloc.h>
#endif

namespace heapling::core {

#ifdef HEAPLING_MIMALLOC

// Not mi_new(), which aborts without a word where mimalloc was built as C.
void* native_allocate(std::size_t bytes) {
  void* memory = mi_malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc{};
  return memory;
}
void native_free(void* memory) noexcept { mi_free(memory); }

#else  // The sanitizers cannot see into mimalloc.

void* native_allocate(std::size_t bytes) { return ::operator new(bytes); }
void native_free(void* memory) noexcept { ::operator delete(memory); }

#endif

}  // namespace heapling::core
