// A program that knows nothing of Heapling, and loads a plug-in that uses it.
#include <dlfcn.h>

#include <cstdio>

int main(int /*argc*/, char** argv) {
  void* plugin = dlopen(argv[1], RTLD_NOW);
  void* entry = plugin != nullptr ? dlsym(plugin, "heap_keeps_an_object") : nullptr;
  if (entry == nullptr) {
    std::puts(dlerror());
    return 1;
  }
  return reinterpret_cast<bool (*)()>(entry)() ? 0 : 1;
}
