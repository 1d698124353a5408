// A program that knows nothing of Heapling, and loads plug-ins that use it.
#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    void* plugin = dlopen(argv[i], RTLD_NOW);
    void* entry = plugin != nullptr ? dlsym(plugin, "heap_keeps_an_object") : nullptr;
    if (entry == nullptr) {
      std::puts(dlerror());
      return 1;
    }
    if (!reinterpret_cast<bool (*)()>(entry)()) return 1;
  }
  return 0;
}
