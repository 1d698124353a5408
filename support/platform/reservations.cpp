#include "heapling/support/platform/reservations.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <stdexcept>

#include "heapling/support/platform/host.h"
#include "heapling/support/platform/limits.h"
#include "heapling/support/platform/mapping.h"
#include "heapling/support/settings/settings.h"

namespace heapling::core {
namespace {

// For each huge page at which a heap begins, how many it covers. It only saves asking the kernel,
// which knows what the host has mapped too. So it needs no lock, and is relaxed.
std::atomic<std::uint16_t>& pages_from(const std::byte* place) {
  static std::array<std::atomic<std::uint16_t>, kMaxHeapSize.count / kHugePage + 1> pages;
  return pages.at(reinterpret_cast<std::uintptr_t>(place) / kHugePage % pages.size());
}

}  // namespace

std::byte* reserve_within(std::span<std::byte> range, Bytes size) {
  const std::size_t pages = (size.count + kHugePage - 1) / kHugePage;
  std::size_t at = 0;
  for (std::size_t seen = 0; at + size.count <= range.size();) {
    if (seen < at + size.count) {
      const std::size_t taken = pages_from(&range[seen]).load(std::memory_order_relaxed);
      seen += std::max<std::size_t>(taken, 1) * kHugePage;
      if (taken != 0) at = seen;
      continue;
    }
    // The kernel maps elsewhere if the place is taken.
    void* mapped = mmap(&range[at], size.count, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) {
      throw std::invalid_argument(
          fmt::format("cannot reserve {} MiB of addresses: ask for a smaller heap, or {}",
                      size.count >> 20U, advice_on_memory()));
    }
    if (mapped == &range[at]) break;
    munmap(mapped, size.count);
    at += kHugePage;
  }
  if (at + size.count > range.size()) {
    throw std::invalid_argument(fmt::format(
        "no room for a heap of {} MiB: the heaps of this process share {} MiB of addresses. If "
        "something else is there, such as AddressSanitizer, build with another HEAPLING_BASE",
        size.count >> 20U, range.size() >> 20U));
  }
  pages_from(&range[at]).store(static_cast<std::uint16_t>(pages), std::memory_order_relaxed);
  if (suits_huge_pages(size.count)) prefer_huge_pages(range.subspan(at, size.count));
  bytes_reserved.fetch_add(size.count, std::memory_order_relaxed);
  return &range[at];
}

void unreserve(std::span<std::byte> memory) {
  bytes_reserved.fetch_sub(memory.size(), std::memory_order_relaxed);
  pages_from(memory.data()).store(0, std::memory_order_relaxed);
  munmap(memory.data(), memory.size());
}

}  // namespace heapling::core
