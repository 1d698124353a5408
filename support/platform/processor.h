// processor.h: the few instructions that differ between x86-64 and ARM64.
#pragma once

#include <cstdint>

namespace heapling::core {

// Idles for some tens of cycles, as one turn of a spin loop should.
inline void pause_processor() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");  // most cores take `yield`, the instruction meant for this, in no time
#endif
}

// With pointer authentication, ARM64 keeps a signature in the top bits of a saved return address.
inline std::uintptr_t without_signature(std::uintptr_t return_address) {
#if defined(__aarch64__)
  // Hint 7 is XPACLRI, which strips register 30. An older processor ignores it.
  asm("mov x30, %0\n\thint 7\n\tmov %0, x30" : "+r"(return_address) : : "x30");
#endif
  return return_address;
}

}  // namespace heapling::core
