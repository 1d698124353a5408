#include "heapling/heap/address_space.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <stdexcept>

#include "heapling/support/platform/host.h"
#include "heapling/support/platform/limits.h"
#include "heapling/support/platform/mapping.h"
#include "heapling/support/platform/sanitizers.h"

namespace heapling::core {

constinit AddressSpace address_space;

namespace {

// First fit. The kernel knows what other heaps and the host have mapped, and maps elsewhere
// if the place is taken. The start of the range is left out, so that following a null reference
// faults.
Offset map_somewhere(Bytes size) {
  for (Bytes at = kMaxRegionSize; at + size <= kMaxRegionSize + kMaxHeapSize;
       at += Bytes{kHugePage}) {
    void* wanted = address_of(words_in(at));
    void* mapped = mmap(wanted, size.count, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == wanted) return static_cast<Offset>(words_in(at));
    if (mapped == MAP_FAILED) {
      throw std::invalid_argument(
          fmt::format("cannot reserve {} MiB of addresses: ask for a smaller heap, or {}",
                      size.count >> 20U, advice_on_memory()));
    }
    munmap(mapped, size.count);
  }
  throw std::invalid_argument(fmt::format(
      "no room for a heap of {} MiB: the heaps of this process share {} MiB of addresses. If "
      "something else is there, such as AddressSanitizer, build with another HEAPLING_BASE",
      size.count >> 20U, kMaxHeapSize.count >> 20U));
}

}  // namespace

Reservation::Reservation(Bytes size) : begin_(map_somewhere(size)), size_(words_in(size)) {
  if (suits_huge_pages(size.count)) prefer_huge_pages(bytes());
  bytes_reserved.fetch_add(size.count, std::memory_order_relaxed);
}

Reservation::~Reservation() {
  bytes_reserved.fetch_sub(bytes().size(), std::memory_order_relaxed);
  set_state(begin_, size_, 0);
  set_addressable(bytes().data(), bytes().size(), true);
  munmap(bytes().data(), bytes().size());
}

}  // namespace heapling::core
