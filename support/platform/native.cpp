#include "heapling/support/platform/native.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <memory_resource>
#include <mutex>
#include <new>

#include "heapling/support/platform/mapping.h"

#ifdef HEAPLING_MIMALLOC
#include <mimalloc.h>
#endif

namespace heapling::core {
namespace {

// The sanitizers cannot see into mimalloc.
#ifdef HEAPLING_MIMALLOC
void* try_allocate(std::size_t bytes) { return mi_malloc(bytes); }
void release(void* memory) { mi_free(memory); }
void collect() { mi_collect(false); }
#else
void* try_allocate(std::size_t bytes) { return std::malloc(bytes); }  // NOLINT(*-no-malloc)
void release(void* memory) { std::free(memory); }                     // NOLINT(*-no-malloc)
void collect() {}
#endif

// The process has these addresses from its start. They cost no memory until they are used.
std::array<std::byte, kNativeReserve> reserved;

struct Reserve {
  std::mutex mutex;
  std::pmr::monotonic_buffer_resource all{reserved.data(), reserved.size(),
                                          std::pmr::null_memory_resource()};
  std::pmr::unsynchronized_pool_resource pools{
      {.max_blocks_per_chunk = 16, .largest_required_pool_block = 64 << 10U}, &all};
};

// Never destroyed, since a heap with static storage may outlive it.
Reserve& reserve() {
  alignas(Reserve) static std::array<std::byte, sizeof(Reserve)> place;
  static Reserve& it = *new (place.data()) Reserve;
  return it;
}

// Blocks for pauses, each as large as a full packet of work.
using Block = std::array<std::byte, 2048>;
alignas(64) std::array<Block, 64> blocks;
// A bit for each that is in use. Pairing "blocks": freeing one releases it to whoever takes it
// next.
std::atomic<std::uint64_t> blocks_in_use{0};
thread_local bool in_pause = false;

// It writes in them, so it must come before their first use.
void touch_blocks_once() {
  static std::once_flag once;
  std::call_once(once, [] { touch(std::as_writable_bytes(std::span{blocks})); });
}

void* take_block() {
  for (std::uint64_t used = blocks_in_use.load(std::memory_order_relaxed); ~used != 0;) {
    if (blocks_in_use.compare_exchange_weak(used, used | (used + 1), std::memory_order_acquire)) {
      return &blocks.at(std::countr_one(used));
    }
  }
  return nullptr;
}

bool lies_in(const auto& array, const void* memory) {
  return reinterpret_cast<std::uintptr_t>(memory) - reinterpret_cast<std::uintptr_t>(&array) <
         sizeof array;
}

}  // namespace

void prepare_native_memory() {
  // A thread's first malloc maps its arena, which waits for any page that the kernel is filling.
  void* volatile first = std::malloc(1);  // NOLINT(*-no-malloc)
  std::free(first);                       // NOLINT(*-no-malloc)
  touch_blocks_once();
}

NativeInPause::NativeInPause() {
  touch_blocks_once();
  in_pause = true;
}
NativeInPause::~NativeInPause() { in_pause = false; }

void* native_allocate(std::size_t bytes) {
  if (void* block = in_pause && bytes <= sizeof(Block) ? take_block() : nullptr) return block;
  void* memory =
      refuse_native_memory.load(std::memory_order_relaxed) ? nullptr : try_allocate(bytes);
  if (memory != nullptr) return memory;
  const std::scoped_lock guard{reserve().mutex};
  return reserve().pools.allocate(bytes);
}

void native_collect() { collect(); }

void native_free(void* memory, std::size_t bytes) noexcept {
  if (lies_in(blocks, memory)) {
    const auto index = static_cast<Block*>(memory) - blocks.data();
    blocks_in_use.fetch_and(~(std::uint64_t{1} << index), std::memory_order_release);
    return;
  }
  if (!lies_in(reserved, memory)) return release(memory);
  const std::scoped_lock guard{reserve().mutex};
  reserve().pools.deallocate(memory, bytes);
}

}  // namespace heapling::core
