// A program linked with Heapling, whose allocator must still be the system's or the sanitizer's.
#include <dlfcn.h>

#include <cstdio>
#include <string_view>

extern "C" bool heap_keeps_an_object();

int main() {
  bool passed = heap_keeps_an_object();
  for (const char* symbol : {"malloc", "free", "_Znwm", "_ZdlPv"}) {
    Dl_info owner{};
    if (dladdr(dlsym(RTLD_DEFAULT, symbol), &owner) == 0) return 1;
    std::printf("%s is from %s\n", symbol, owner.dli_fname);
    const auto from = [&](const char* library) {
      return std::string_view{owner.dli_fname}.find(library) != std::string_view::npos;
    };
    passed = passed && (from("/libc.so") || from("/libstdc++.so") || from("san.so"));
  }
  return passed ? 0 : 1;
}
