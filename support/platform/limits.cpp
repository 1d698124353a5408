#include "heapling/support/platform/limits.h"

#include <fmt/format.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <bit>

#include <algorithm>

namespace heapling {
namespace {

rlim_t soft_limit(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

bool has_room_for_a_stack() {
  pthread_attr_t defaults;
  std::size_t size = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &size);
  pthread_attr_destroy(&defaults);
  // Twice the size, since other threads may have given a little back by now.
  void* stack = mmap(nullptr, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return stack != MAP_FAILED && munmap(stack, 2 * size) == 0;
}

}  // namespace

std::optional<Bytes> address_limit() {
  const rlim_t lower = std::min(soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA));
  return lower == RLIM_INFINITY ? std::nullopt : std::optional{Bytes{lower}};
}

std::string advice_on_memory() {
  const std::optional<Bytes> limit = address_limit();
  if (!limit) return "free some of the machine's memory";
  return fmt::format("raise `ulimit -{}`, which is {}",
                     limit->count == soft_limit(RLIMIT_AS) ? 'v' : 'd', limit->count / 1024);
}

std::string advice_on_threads() {
  if (!has_room_for_a_stack()) return "no room for its stack: use fewer, or " + advice_on_memory();
  return "too many threads: use fewer, or raise `ulimit -u` or the container's limit on processes";
}

void limit_malloc_arenas() {
  // One for each GiB, so they take at most a sixteenth of the limit.
  if (const std::optional<Bytes> limit = address_limit()) {
    mallopt(M_ARENA_MAX, static_cast<int>(std::clamp<std::uint64_t>(limit->count >> 30U, 1, 64)));
  }
}

// An older kernel refuses it, and has no need of it.
void expect_threads(unsigned count) {
  constexpr int kFutexHash = 78;  // PR_FUTEX_HASH, and PR_FUTEX_HASH_SET_SLOTS
  constexpr std::uint64_t kSetSlots = 1;
  if (count > 64) prctl(kFutexHash, kSetSlots, std::bit_ceil(std::uint64_t{count}), 0UL, 0UL);
}

}  // namespace heapling
