// A program whose own memory runs out at each allocation of attaching a thread, in turn.
#include <heapling/heapling.h>

#include <cstdlib>
#include <new>
#include <string>

namespace {

thread_local int allocations_left = -1;

}  // namespace

// NOLINTBEGIN(*-no-malloc)
[[gnu::noinline]] void* operator new(std::size_t size) {
  if (allocations_left >= 0 && allocations_left-- == 0) throw std::bad_alloc{};
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}
// NOLINTEND(*-no-malloc)

int main() {
  using namespace heapling;  // NOLINT(google-build-using-namespace)
  for (int allowed = 0;; ++allowed) {
    Heap heap{{.max_size = 4_MiB}};
    try {
      allocations_left = allowed;
      heap.run([](Mutator&) { allocations_left = -1; }, std::string(40, 'x'));
      return allowed >= 3 ? 0 : 1;
    } catch (const std::bad_alloc&) {
      if (Mutator::current() != nullptr || !heap.statistics().threads.empty()) return 1;
    }
    // A pause would wait for ever for a thread that was left half attached.
    heap.run([](Mutator& m) { m.collect(); });
  }
}
